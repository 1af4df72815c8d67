"""From a spine's mesh to its descriptors and its verdict."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from trimesh import Trimesh

from neuromorph.arrays import Floats
from neuromorph.errors import NeuromorphError
from neuromorph.parameters import Parameters, SpineShapeParameters
from neuromorph.spine.anatomy import measure_anatomy
from neuromorph.spine.axis import trace_axis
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
_AT_AN_END = 0.8  # Of its length from its own base. From either end, a spine is about as long.
_BEHIND = "part of it lies behind its new base, and still counts in its volume, area and rings"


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
    with suppress(NeuromorphError):  # Its own base may have given no length.
        before, now = (
            float(s.descriptors["length"]) for s in (describe_spine(spine, rules), moved)
        )
        if now < _AT_AN_END * before:
            return replace(moved, verdict=Verdict.from_doubts([moved.verdict.reason, _BEHIND]))
    return moved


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
