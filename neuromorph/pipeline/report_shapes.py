"""The report's picture of each cluster's typical and simulated shapes."""

from pathlib import Path
from typing import Any

import numpy as np
from trimesh import Trimesh

from neuromorph.arrays import Floats
from neuromorph.io.descriptor_store import STORE
from neuromorph.io.models import load_model
from neuromorph.io.ply import read_labelled_ply
from neuromorph.io.spine_store import read_spine
from neuromorph.models.cohort import complete_columns
from neuromorph.pipeline.cohort import ASSIGNMENTS
from neuromorph.pipeline.cohort_tables import read_assigned
from neuromorph.report.gallery import Tile, gallery
from neuromorph.report.html import data_uri
from neuromorph.report.palette import cluster_colour
from neuromorph.report.render import encoded
from neuromorph.soma.ray_graph import rebuild_soma
from neuromorph.spine.rebuild import rebuild_spine

_EACH = 4
_LIGHT_GREY = "#CCCCCC"


def shapes_by_cluster(
    out: Path, kind: str, derived: Path, outside_table: Path | None
) -> dict[str, Any]:
    """Write it in ``out``. Returns the ``picture``, and whether its shapes are ``rebuilt``."""
    clusters = derived / f"{kind}_clusters"
    origin = None if kind == "soma" else np.zeros(3)
    table = outside_table or derived / f"{kind}_descriptors" / STORE
    model = load_model(clusters)
    rows, labels, _ = read_assigned(table, kind, clusters / ASSIGNMENTS)
    values = complete_columns(rows.numbers, model.columns, rows.ids)[1]
    densities = model.mixture().log_joint(model.scaling.forward(values))
    tiles: list[Tile | None] = []
    for cluster, density in enumerate(densities, 1):
        members = np.flatnonzero(np.array(labels) == str(cluster))
        row: list[Tile | None] = []
        for item in members[np.argsort(-density[members])[:_EACH]]:
            descriptors = dict(zip(model.columns, values[item], strict=True))
            rebuild = rebuild_soma if kind == "soma" else rebuild_spine
            mesh, base = (
                (rebuild(descriptors), origin)
                if outside_table
                else _measured(kind, derived, rows.ids[item])
            )
            row.append((mesh, base, cluster_colour(cluster)))
        row += [None] * (_EACH - len(row))
        for path in sorted((derived / f"simulated_{kind}s").glob(f"cluster_{cluster}_*.ply"))[
            :_EACH
        ]:
            row.append((read_labelled_ply(path)[0], origin, _LIGHT_GREY))
        tiles += row + [None] * (2 * _EACH - len(row))
    picture = encoded(gallery(tiles, 2 * _EACH, 128), "png")
    (out / f"{kind}_shapes.png").write_bytes(picture)
    return {"picture": data_uri(picture, "image/png"), "rebuilt": bool(outside_table)}


def _measured(kind: str, derived: Path, item: str) -> tuple[Trimesh, Floats | None]:
    if kind == "soma":
        return read_labelled_ply(derived / "somas" / f"{item}.ply")[0], None
    spine = read_spine(derived / "repaired_spines", item)
    return spine.surface, spine.base.point
