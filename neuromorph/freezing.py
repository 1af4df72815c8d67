"""Keep a dataset's model as it is, so that later items are assigned to it."""

import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

from neuromorph.dataset.layout import PARAMS, Dataset
from neuromorph.dataset.lock import locked
from neuromorph.dataset.manifest import MANIFEST
from neuromorph.dataset.params_file import read_parameters
from neuromorph.dataset.state import State
from neuromorph.errors import NeuromorphError
from neuromorph.pipeline.cohort import ASSIGNMENTS, CLUSTERS
from neuromorph.pipeline.cohort_tables import LEFT_OUT
from neuromorph.pipeline.frozen import frozen_folder, keep_frozen
from neuromorph.pipeline.soma.soma_clusters import SOMA_CLUSTERS
from neuromorph.pipeline.soma.soma_network import SOMA_NETWORK
from neuromorph.pipeline.spine.spine_analyses import SPINE_ANALYSES
from neuromorph.pipeline.spine.spine_clusters import SPINE_CLUSTERS
from neuromorph.pipeline.spine.spine_rules import SPINE_RULES
from neuromorph.pipeline.stages import STAGES

_FROZEN = {
    "somas": (SOMA_NETWORK, SOMA_CLUSTERS),
    "spines": (SPINE_CLUSTERS, SPINE_RULES, SPINE_ANALYSES),
}


def freeze_model(folder: str | Path, what: str) -> Path:
    """Freeze the clusters of the "somas" or the "spines". Returns the folder that keeps them."""
    if what not in _FROZEN:
        raise NeuromorphError(f"there is no model of {what}. Freeze somas or spines")
    dataset, kind = Dataset.open(folder), what.removesuffix("s")
    target = frozen_folder(dataset, kind)
    assets = [stage.name for stage in _FROZEN[what]]
    with locked(dataset):
        if target.exists():
            raise NeuromorphError(
                f"the {what}' model is frozen already. For a new one, delete "
                f"{dataset.place(target)}, run, and freeze again"
            )
        state = State(dataset, STAGES, read_parameters(dataset.root / PARAMS))
        _check_ready(state, assets)
        target.parent.mkdir(exist_ok=True)
        unfinished = Path(tempfile.mkdtemp(dir=dataset.derived, prefix="."))
        try:
            for asset in assets:
                outcome = state.stored(asset).summary
                # Notes on who was left out would not hold for later items.
                notes = [note for note in outcome.notes if not note.endswith(LEFT_OUT)]
                keep_frozen(
                    dataset.folder(asset),
                    unfinished / target.name / asset,
                    replace(outcome, notes=notes),
                    leave_out=(MANIFEST, ASSIGNMENTS, CLUSTERS),
                )
            shutil.move(unfinished / target.name, target)
        finally:
            shutil.rmtree(unfinished)
    return target


def _check_ready(state: State, assets: list[str]) -> None:
    stale = state.forecast().stale
    for asset in assets:
        outcome = state.stored(asset).summary
        if asset in stale:
            raise NeuromorphError(f"{asset} is not up to date. Use `neuromorph run` first")
        if why := outcome.skipped or outcome.verdict.reason:
            raise NeuromorphError(f"{asset} has no result to freeze: {why}")
