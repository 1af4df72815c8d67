"""In a checkout, makes the top-level ``assets/`` folder importable as ``neuromorph.assets``.

A wheel holds that folder itself, in place of this file.
"""

from pathlib import Path

__path__ = [str(Path(__file__).resolve().parents[1] / "assets")]
