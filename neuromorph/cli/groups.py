"""The command that compares groups, which is nearly the same for somas and spines."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from neuromorph.cli import options
from neuromorph.cli.printing import print_comparisons, print_notes
from neuromorph.errors import NeuromorphError

Measures = Annotated[Path, Argument(metavar="TABLE", help="Measures by id: CSV, TSV or xlsx.")]
Factor = Annotated[list[str] | None, Option(metavar="NAME", help="Only this one. Repeatable.")]
Reference = Annotated[
    list[str] | None, Option(metavar="FACTOR=LEVEL", help="What to compare with. Repeatable.")
]
Interaction = Annotated[list[str] | None, Option(metavar="A:B", help="Also cross two factors.")]


def soma_groups(
    table: Measures,
    out: options.Out,
    metadata: options.Metadata = None,
    factor: Factor = None,
    measure: Factor = None,
    reference: Reference = None,
    interaction: Interaction = None,
    params: options.Params = None,
) -> None:
    """Compare groups of somas, with animals as the replicates."""
    chosen = _chosen(factor, measure, reference, interaction)
    _compare("soma", table, out, (metadata, None, None), params, chosen)


def spine_groups(
    table: Measures,
    out: options.Out,
    metadata: options.Metadata = None,
    dendrites: Annotated[Path | None, Option(metavar="FILE", help="Factors by dendrite.")] = None,
    densities: Annotated[
        Path | None, Option(metavar="FILE", help="By default, the dendrites.csv beside TABLE.")
    ] = None,
    factor: Factor = None,
    measure: Factor = None,
    reference: Reference = None,
    interaction: Interaction = None,
    params: options.Params = None,
) -> None:
    """Compare groups in density, classes and sizes, with animals as the replicates."""
    chosen = _chosen(factor, measure, reference, interaction)
    _compare("spine", table, out, (metadata, dendrites, densities), params, chosen)


def _chosen(
    factors: list[str] | None,
    measures: list[str] | None,
    references: list[str] | None,
    interactions: list[str] | None,
) -> dict[str, object]:
    return {
        "factors": factors,
        "measures": measures,
        "reference": references and dict(_pair(text, "=") for text in references),
        "interactions": interactions and [_pair(text, ":") for text in interactions],
    }


def _pair(text: str, mark: str) -> tuple[str, str]:
    first, _, second = text.partition(mark)
    if not (first and second):
        raise NeuromorphError(f"{text!r} is not two names. Write them with {mark} between")
    return first, second


def _compare(
    kind: str,
    table: Path,
    out: Path,
    tables: tuple[Path | None, Path | None, Path | None],
    params: Path | None,
    chosen: dict[str, object],
) -> None:
    from neuromorph.standalone.groups import compare_files

    done = compare_files(kind, table, out, *tables, options.parameters_from(params, groups=chosen))
    print_comparisons(out / "comparisons.csv")
    print_notes(done.notes)
    echo(f"{done.values['significant']} of {done.values['comparisons']} are significant: {out}")
