"""Read and write ``params.yaml``."""

import difflib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from ruamel.yaml import YAML

from neuromorph.errors import NeuromorphError
from neuromorph.io.files import naming
from neuromorph.io.yaml_files import load_yaml
from neuromorph.parameters import Parameters

# As format 1 wrote them into every dataset. They go unremarked unless someone had changed one.
_RETIRED_CLASS_RULES = {
    "mushroom_ratio": 1.9,
    "mushroom_head": 0.5,
    "mushroom_section": 0.35,
    "stubby_ratio": 1.6,
    "filopodium_length": 2.0,
}


def read_parameters(path: str | Path) -> Parameters:
    """The parameters in a YAML file. A key that it leaves out has its default."""
    with naming(Path(path)):
        content = load_yaml(Path(path), YAML(typ="safe", pure=True)) or {}
        if not isinstance(content, dict):
            raise NeuromorphError("it must hold sections of keys, as `neuromorph init` writes them")
        return parse_parameters({name: keys or {} for name, keys in content.items()})


def parse_parameters(sections: Mapping[str, Any]) -> Parameters:
    """Validated parameters, or an error that names each bad key."""
    if isinstance(shape := sections.get("spine_shape"), Mapping):
        kept = {key: v for key, v in shape.items() if (key, v) not in _RETIRED_CLASS_RULES.items()}
        sections = {**sections, "spine_shape": kept}
    try:
        return Parameters.model_validate(sections)
    except ValidationError as error:
        raise NeuromorphError("; ".join(map(_explained, error.errors()))) from error


def parameters_text(parameters: Parameters) -> str:
    """A ``params.yaml`` that sets, and explains, every parameter."""
    lines = [
        "# Lengths are µm. A key that is left out has its default; an unknown one is an error."
    ]
    for name, section in parameters:
        lines += ["", f"# {type(section).__doc__}", f"{name}:"]
        for key, value in section.model_dump(mode="json").items():
            meaning = type(section).model_fields[key].description
            lines += [f"  # {meaning}", f"  {key}: {json.dumps(value)}"]
    return "\n".join(lines) + "\n"


def _explained(error: Any) -> str:
    *section, key = map(str, error["loc"])
    path = ".".join([*section, key])
    if error["type"] != "extra_forbidden":
        return f"{path} is {error['input']!r}: {error['msg'].removeprefix('Value error, ').lower()}"
    if key in _RETIRED_CLASS_RULES:
        return f"{path} is no longer used. Remove it, and set mushroom_odds or stubby_odds"
    known = type(getattr(Parameters(), section[0]) if section else Parameters()).model_fields
    if close := difflib.get_close_matches(key, known, n=1):
        return f"{path} is not a parameter. Did you mean {close[0]}?"
    return f"{path} is not a parameter. Use one of {', '.join(known)}"
