"""Read YAML, with errors that say where it is wrong."""

import re
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from neuromorph.errors import NeuromorphError


def load_yaml(path: Path, yaml: YAML) -> Any:
    """A file's content, as this parser reads it."""
    text = path.read_bytes()
    if marker := re.search(rb"^<{7} ", text, re.M):
        line = text.count(b"\n", 0, marker.start()) + 1
        raise NeuromorphError(f"line {line} has a merge marker. Resolve the conflict")
    try:
        return yaml.load(text)
    except YAMLError as error:
        problem = " ".join(str(getattr(error, "problem", error)).split())
        mark = getattr(error, "problem_mark", None)
        place = f"line {mark.line + 1}: " if mark else ""
        raise NeuromorphError(f"{place}{problem}. Correct the YAML") from error
