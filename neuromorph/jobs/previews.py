"""Draw one neuron's cut, or one dendrite's spines."""

import json
from itertools import islice
from pathlib import Path

from trimesh import Trimesh

from neuromorph.io.ply import read_labelled_ply
from neuromorph.parameters import Parameters
from neuromorph.report.cut_preview import CutPreview
from neuromorph.report.gallery import Tile, gallery
from neuromorph.report.palette import ORANGE, SKY
from neuromorph.verdict import Outcome

_MOST_SPINES = 24


def draw_cut(out: Path, _: Parameters, item: str, neuron: Path, soma: Path) -> Outcome:
    """Write ``<item>.png`` and ``<item>.model.json``."""
    mesh, labels = read_labelled_ply(soma)
    preview = CutPreview(read_labelled_ply(neuron)[0], mesh, labels["made_up"] > 0)
    preview.picture().save(out / f"{item}.png", compress_level=3)
    (out / f"{item}.model.json").write_text(json.dumps(preview.model()))
    return Outcome()


def draw_spines(out: Path, _: Parameters, dendrite: str, index: Path, meshes: Path) -> Outcome:
    """Write ``<dendrite>.png``: its first spines in order, orange where repair left a doubt."""
    from neuromorph.io.spine_store import read_spines  # Brings in numba, which somas do without.

    spines = (spine for _item, spine in read_spines(index, meshes) if not isinstance(spine, str))
    tiles: list[Tile | None] = [
        (
            Trimesh(s.mesh.vertices, s.mesh.faces, process=False),
            s.base.point,
            ORANGE if s.doubt else SKY,
        )
        for s in islice(spines, _MOST_SPINES)
    ]
    gallery(tiles, across=6, pixels=80).save(out / f"{dendrite}.png", compress_level=3)
    return Outcome()
