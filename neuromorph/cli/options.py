"""Options that several commands take."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from neuromorph.errors import NeuromorphError

if TYPE_CHECKING:
    from neuromorph.parameters import Parameters

DatasetFolder = Annotated[Path, Option("-C", "--dataset", metavar="DIR", help="The dataset.")]
Out = Annotated[Path, Option("-o", "--out", metavar="DIR", help="The folder for the results.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Workers = Annotated[int | None, Option(min=1, help="Local worker processes.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Work on this Dask cluster.")]
Scale = Annotated[
    str | None, Option(metavar="S|X,Y,Z", help="µm per unit of a mesh, or per voxel.")
]
Units = Annotated[str | None, Option(help="The files' unit: nm, um, mm or m.")]
Label = Annotated[str | None, Option(metavar="N", help="The cell's label in a volume, or 1+2.")]
Params = Annotated[
    Path | None, Option(metavar="FILE", help="A params.yaml, in place of the defaults.")
]
Metadata = Annotated[Path | None, Option(metavar="FILE", help="A table of factors by id.")]
Seed = Annotated[int | None, Option(min=0, help="The random seed.")]
Ks = Annotated[str | None, Option("--k", metavar="A-B", help="The numbers of clusters to try.")]
Keep = Annotated[list[int] | None, Option(metavar="K", help="Also assign with this K. Repeatable.")]
Descriptors = Annotated[
    Path, Argument(metavar="TABLE", help="Descriptors by id: CSV, TSV or xlsx.")
]


def parameters_from(file: Path | None, **sections: dict[str, Any]) -> "Parameters":
    """The file's parameters, or the defaults, overridden by those options that were given."""
    from neuromorph.dataset.params_file import parse_parameters, read_parameters

    values = (read_parameters(file) if file else parse_parameters({})).model_dump()
    for name, options in sections.items():
        values[name] |= {key: value for key, value in options.items() if value is not None}
    return parse_parameters(values)


def with_file_options(
    parameters: "Parameters",
    section: str,
    scale: str | None,
    units: str | None,
    label: str | None = None,
) -> "Parameters":
    """With ``--scale``, ``--units`` and ``--label`` in this section."""
    from neuromorph.pipeline.surface_files import labels_of
    from neuromorph.units import MICROMETRES, scale_of

    given: dict[str, Any] = {} if label is None else {"labels": tuple(labels_of(label))}
    if scale is not None or units is not None:
        factor = scale_of(scale, units)
        # A unit is kept as such, since it is no voxel size.
        named = next(name for name, to in MICROMETRES.items() if to == factor) if units else None
        given |= {"scale": None if named else factor, "units": named}
    return parameters.model_copy(
        update={section: getattr(parameters, section).model_copy(update=given)}
    )


def k_range(span: str | None, keep: list[int] | None) -> dict[str, Any]:
    """The parameters that ``--k A-B`` and ``--keep`` set."""
    match = re.fullmatch(r"\s*(\d+)(?:\s*-\s*(\d+))?\s*", span) if span is not None else None
    if span is not None and not match:
        raise NeuromorphError(f"--k is {span!r}. Give a number, or a range such as 2-10")
    limits = {"min_k": int(match[1]), "max_k": int(match[2] or match[1])} if match else {}
    return {**limits, "keep_k": keep}
