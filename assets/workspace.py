"""What Dagster's own commands load, for the dataset in the current folder, and what the UI does."""

import os

from .definitions import build_definitions
from .resources import DatasetResource

_resource = DatasetResource(folder=os.getcwd())
if "NEUROMORPH_DATASET" in os.environ:
    _resource = DatasetResource.model_validate_json(os.environ["NEUROMORPH_DATASET"])
os.chdir(_resource.folder)  # For the relative paths in the user's assets.

definitions = build_definitions(_resource)
