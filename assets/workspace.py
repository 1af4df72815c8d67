"""What ``neuromorph ui`` has Dagster load."""

import os

from .definitions import build_definitions
from .resources import DatasetResource

definitions = build_definitions(
    DatasetResource.model_validate_json(os.environ["NEUROMORPH_DATASET"])
)
