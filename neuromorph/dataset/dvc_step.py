"""What each stage of ``dvc.yaml`` does."""

import os
from pathlib import Path

from neuromorph.dataset.dvc_files import pipeline_is_current, write_recipes
from neuromorph.dataset.layout import Dataset
from neuromorph.dataset.run import open_run
from neuromorph.dataset.stages import STAGES
from neuromorph.errors import NeuromorphError


def run_step(folder: Path, name: str) -> dict[str, list[str]]:
    """Do the named stage, and return the ids that it computed by asset."""
    dataset = Dataset.open(folder)
    known = name in STAGES or name == "metrics"
    if not known and not (name == "recipes" and pipeline_is_current(dataset)):
        raise NeuromorphError(
            "dvc.yaml does not have this version's stages. Run `neuromorph init` here to update it"
        )
    with open_run(dataset, scheduler=os.environ.get("NEUROMORPH_SCHEDULER")) as run:
        if name == "recipes":
            write_recipes(dataset, run.parameters)
        elif name == "metrics":
            run.finish()
        else:
            run.update(name)
    return run.computed
