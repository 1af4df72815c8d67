"""Repair, measure, cluster and simulate 3D neuron shapes, as a versioned dataset.

The public names are those of ``neuromorph.api``. They load on first use, so that the command
line starts at once.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from neuromorph.api import *  # noqa: F403
else:

    def __getattr__(name: str) -> Any:
        # `from neuromorph import soma` asks here before it looks for the subpackage.
        if not find_spec(f"{__name__}.{name}") and (name == "__all__" or name[0] != "_"):
            api = import_module("neuromorph.api")
            if name == "__all__" or name in api.__all__:
                return getattr(api, name)
        raise AttributeError(f"module 'neuromorph' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return import_module("neuromorph.api").__all__
