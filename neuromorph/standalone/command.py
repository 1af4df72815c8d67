"""Run stages in a passing dataset, and publish their files in a folder of the user's."""

from collections.abc import Collection, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from neuromorph.dataset.findings import gather_findings
from neuromorph.dataset.manifest import Manifest
from neuromorph.dataset.output_folder import OutputFolder
from neuromorph.dataset.run import Run
from neuromorph.dataset.stage import Inputs, Stage
from neuromorph.dataset.state import State
from neuromorph.errors import NeuromorphError, some_of
from neuromorph.io.listing import Listing, index_by_id, list_meshes, mesh_id, volume_suffix
from neuromorph.parameters import Parameters
from neuromorph.pipeline.stages import STAGES
from neuromorph.verdict import Outcome
from neuromorph.workers.pool import Pool

Files = dict[str, tuple[Stage, str]]
"""For each name in the output folder, the stage that writes it and its name there."""


@dataclass(frozen=True)
class Done:
    """The ``manifests`` of the stages whose files were published, and all that is to be noted."""

    manifests: Mapping[str, Manifest]
    notes: list[str]

    @property
    def values(self) -> dict[str, Any]:
        """What those stages say of the whole cohort."""
        return {k: v for m in self.manifests.values() for k, v in m.summary.values.items()}


def run_command(
    folder: OutputFolder,
    parameters: Parameters,
    *,
    stages: Sequence[Stage],
    inputs: Iterable[Path | None],
    files: Files,
    scheduler: str | None = None,
) -> Done:
    """Make these ``files``, with these ``stages`` in place of the pipeline's of the same name."""
    folder.protect(inputs)
    folder.claim(files)
    wanted = list(dict.fromkeys(stage.name for stage, _ in files.values()))
    with (
        folder.work() as dataset,
        Pool(dataset.scratch, parameters.execution.workers, scheduler) as pool,
    ):
        pipeline = {**STAGES, **{stage.name: stage for stage in stages}}
        run = Run(State(dataset, pipeline, parameters, standalone=True), pool)
        run.update(*wanted)
        for summary in (run.manifests[name].summary for name in wanted):
            if summary.skipped or summary.verdict.status == "failed":
                raise NeuromorphError(summary.skipped or summary.verdict.reason)
        made = {
            name: dataset.folder(stage.name) / own
            for name, (stage, own) in files.items()
            if any(n in run.manifests[stage.name].outputs for n in (own, own.partition("/")[0]))
        }
        cleared = folder.publish({name: path for name, path in made.items() if path.exists()})
    notes = gather_findings(run.manifests).notes
    if cleared:
        notes.append(f"cleared what an earlier run left: {some_of(cleared)}")
    return Done({name: run.manifests[name] for name in wanted}, notes)


def files_of(*stages: Stage, ids: Collection[str] = (), ks: Collection[int] = ()) -> Files:
    """All that these stages may write for these items and these kept K."""
    files = {}
    for stage in stages:
        for pattern in stage.files:
            for value in ids if "{id}" in pattern else ks if "{k}" in pattern else [""]:
                name = pattern.format(id=value, k=value)
                files[name] = (stage, name)
    return files


def standing_in(stage: Stage, files: Mapping[str, Path | None]) -> Stage:
    """An input stage that lists the user's files in place of those that ``stage`` would make."""

    def plan(inputs: Inputs) -> Outcome:
        return Outcome(values={"files": inputs.listed(files)})

    return replace(stage, plan=plan, upstream=())


def existing(path: Path) -> Path:
    """The whole path of an input, which must be there."""
    if not path.exists():
        raise NeuromorphError(f"there is nothing at {path}. Check the path")
    return path.absolute()


def given_surfaces(
    paths: Sequence[Path], skip: Container[Path], deep: bool
) -> tuple[Listing, list[Path]]:
    """Meshes and volumes by id, from files and folders; and all their paths, usable or not."""
    is_folder = {path.absolute(): path.is_dir() and not volume_suffix(path) for path in paths}
    folders = [list_meshes(path, skip, deep, volumes=True) for path in is_folder if is_folder[path]]
    ids = {path: mesh_id(path) for path in is_folder if not is_folder[path]}
    ids |= {path: item for folder in folders for item, path in folder.files.items()}
    meshes = index_by_id((item, path) for path, item in ids.items())
    for folder in folders:
        meshes.unusable |= folder.unusable
        meshes.unknown += folder.unknown
    refuse_broken_links(meshes.unknown)
    if not meshes.unusable and not any(map(Path.exists, ids)):
        raise NeuromorphError(f"there is no mesh at {some_of(map(str, paths))}. Check the path")
    for item, path in meshes.files.items():
        if not path.exists():
            meshes.unusable[item] = f"{path.name}: there is no such file. Check the path"
    meshes.files = {i: path for i, path in meshes.files.items() if i not in meshes.unusable}
    return meshes, list(ids)


def refuse_broken_links(paths: Iterable[Path]) -> None:
    """To pass over one would clear its earlier results, with nothing said to have failed."""
    if broken := [str(path) for path in paths if path.is_symlink() and not path.exists()]:
        raise NeuromorphError(
            f"{some_of(broken, 3)} links to something that is not there. Mount it, or unlink it"
        )
