"""From a spine's mesh to its descriptors and its verdict."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from trimesh import Trimesh

from neuromorph.arrays import Floats
from neuromorph.errors import NeuromorphError
from neuromorph.geometry.lines import distances_along
from neuromorph.geometry.vectors import norms
from neuromorph.parameters import Parameters, SpineShapeParameters
from neuromorph.spine.anatomy import measure_anatomy
from neuromorph.spine.axis import trace_axis
from neuromorph.spine.base import UNCLEAR_ENDS
from neuromorph.spine.calipers import Calipers
from neuromorph.spine.classes import shape_class
from neuromorph.spine.columns import MEASURES
from neuromorph.spine.dendrite import in_micrometres, seek_bases
from neuromorph.spine.descriptors import ring_descriptors
from neuromorph.spine.flaws import doubts_on_shape
from neuromorph.spine.profile import trace_profile
from neuromorph.spine.repair import RepairedSpine, repair_spine, with_base_at
from neuromorph.units import Scale, scale_of
from neuromorph.verdict import Verdict

_MIN_FACES = 40
_END = 0.2  # Of the length.


@dataclass(frozen=True)
class Landmarks:
    """In µm: the ``line`` that the length was taken along, and the centres of head and neck."""

    line: Floats
    head: Floats
    neck: Floats | None
    is_blurred: bool


@dataclass(frozen=True)
class Spine:
    """A ``repaired`` spine, its ``descriptors`` by column name, and the ``verdict`` on them."""

    repaired: RepairedSpine
    descriptors: dict[str, float | str]
    verdict: Verdict
    landmarks: Landmarks

    @property
    def mesh(self) -> Trimesh:
        """The closed surface that was measured, in µm."""
        return self.repaired.surface


def measure_spine(
    mesh: Trimesh,
    parameters: Parameters | None = None,
    *,
    insertion_point: ArrayLike | None = None,
    dendrite: Trimesh | None = None,
    scale: Scale = 1.0,
) -> Spine:
    """Repair and measure a spine. The mesh, the point and the dendrite share one ``scale``.

    The base comes from the point, else from the dendrite's surface, else from the spine alone.
    """
    parameters = parameters or Parameters()
    scale = scale_of(scale)
    points = {}
    if insertion_point is not None:
        point = np.asarray(insertion_point, float)
        if point.shape != (3,) or not np.isfinite(point).all():
            raise NeuromorphError("the insertion point must be three finite numbers")
        points["spine"] = point * scale
    shaft = None if dendrite is None else in_micrometres(dendrite, scale)
    bases = seek_bases({"spine": in_micrometres(mesh, scale)}, points, shaft)
    base, source = bases.get("spine", (None, ""))
    repaired = repair_spine(mesh, base, source, parameters.spine_repair, scale)
    return describe_spine(repaired, parameters.spine_shape)


def describe_on_base(spine: RepairedSpine, base: ArrayLike | None, parameters: Parameters) -> Spine:
    """Measure a repaired spine from a base that a person has placed, or else from its own."""
    rules = parameters.spine_shape
    if base is None:
        return describe_spine(spine, rules)
    moved = describe_spine(
        with_base_at(spine, np.asarray(base, float), parameters.spine_repair), rules
    )
    try:
        doubt = _doubt_on_move(describe_spine(spine, rules), moved)
    except NeuromorphError:  # Its own base gave no length to compare with.
        return moved
    return replace(moved, verdict=Verdict.from_doubts([moved.verdict.reason, doubt]))


def _doubt_on_move(own: Spine, moved: Spine) -> str:
    """A new base cuts nothing off, so it must be at an end; and from either, a spine is as long."""
    positions = distances_along(own.landmarks.line)
    share = (
        positions[norms(own.landmarks.line - moved.repaired.base.point).argmin()] / positions[-1]
    )
    if UNCLEAR_ENDS not in own.verdict.reason and _END < share < 1 - _END:
        return "its new base lies part of the way up, and all below it still counts as spine"
    shorter, longer = sorted(float(spine.descriptors["length"]) for spine in (own, moved))
    if shorter < (1 - _END) * longer:
        return "its new base changes its length by over a fifth, and may not be at an end"
    return ""


def describe_spine(spine: RepairedSpine, rules: SpineShapeParameters) -> Spine:
    """Measure a repaired spine."""
    mesh, base = spine.mesh, spine.base
    if spine.is_sharp:
        rules = rules.model_copy(update={"min_blur": np.inf})
    profile = trace_profile(mesh, base.point, base.faces)
    calipers = Calipers(mesh)
    axis = trace_axis(mesh, calipers, base.point, profile.rings.skeleton[-1], rules)
    anatomy = measure_anatomy(axis, calipers, mesh.volume)
    descriptors = ring_descriptors(profile, mesh.volume)
    measures = {
        **{name: value for name, value in vars(anatomy).items() if name in MEASURES},
        "volume": mesh.volume,
        "area": float(mesh.areas.sum()),
        **descriptors,
    }
    if not np.isfinite(list(measures.values())).all():
        raise NeuromorphError("it is degenerate: some of its descriptors have no value")
    doubts = [spine.doubt]
    if mesh.volume < rules.min_volume or len(mesh.faces) < _MIN_FACES:
        doubts.append(f"it is tiny: {mesh.volume:.2g} µm³ in {len(mesh.faces)} faces")
    doubts += doubts_on_shape(base, profile, axis, calipers, anatomy, rules)
    neck = None
    if anatomy.neck_position is not None:
        neck = axis.points[np.abs(axis.positions - anatomy.neck_position).argmin()]
    return Spine(
        spine,
        {
            **dict(zip(("base_x", "base_y", "base_z"), base.point.tolist(), strict=True)),
            **measures,
            "shape_class": shape_class(anatomy, rules),
            "base_source": base.source,
            "repair": spine.repair,
            "fragmentation": spine.fragmentation,
            "made_up_share": spine.made_up_share,
            **spine.place,
        },
        Verdict.from_doubts(doubts),
        Landmarks(axis.points, axis.head_centre, neck, axis.blur is not None),
    )
