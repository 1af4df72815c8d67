"""Draw one cut."""

import json
from pathlib import Path

from neuromorph.io.ply import read_labelled_ply
from neuromorph.parameters import Parameters
from neuromorph.report.cut_preview import CutPreview
from neuromorph.verdict import Outcome


def draw_cut(out: Path, _: Parameters, item: str, neuron: Path, soma: Path) -> Outcome:
    """Write ``<item>.png`` and ``<item>.model.json``."""
    mesh, labels = read_labelled_ply(soma)
    preview = CutPreview(read_labelled_ply(neuron)[0], mesh, labels["made_up"] > 0)
    preview.picture().save(out / f"{item}.png", compress_level=3)
    (out / f"{item}.model.json").write_text(json.dumps(preview.model()))
    return Outcome()
