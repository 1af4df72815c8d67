"""Every parameter, with its default, its range and its meaning. Lengths are µm."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from neuromorph.units import scale_of

Positive = Annotated[float, Field(gt=0)]
Share = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[int, Field(ge=1)]


class Section(BaseModel):
    """A group of parameters. It cannot be changed, and refuses keys that it does not have."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True
    )


class FileUnits(Section):
    """The unit of the coordinates in the files. Give one of the two; the default is µm."""

    units: Literal["nm", "um", "mm", "m"] | None = None
    """nm, um, mm or m."""
    scale: Positive | None = None
    """µm per file unit. A `scale` column in the metadata overrides it file by file."""

    @model_validator(mode="after")
    def _one_of_the_two(self) -> Self:
        if self.units and self.scale:
            raise ValueError("give units or scale, not both")
        return self

    @property
    def micrometres(self) -> float:
        """µm per file unit."""
        return scale_of(self.scale, self.units)


class RepairParameters(Section):
    """Removing what a neuron's surface encloses, and closing it."""

    occlusion_rays: Annotated[int, Field(ge=8, le=1024)] = 32
    """Rays over each side of a patch that is not plainly in the open."""
    patch_size: Annotated[float, Field(ge=0.1)] = 0.8
    """Side of the patches of surface that are kept or removed together, µm."""
    enclosed_occlusion: Share = 0.95
    """A patch at least this occluded on both sides is enclosed, and removed."""
    shaded_occlusion: Share = 0.6
    """A patch at least this occluded is removed too if it leads to an enclosed one."""
    track_depth: Positive = 2.5
    """How far shaded surface is followed from enclosed surface, µm."""
    voxel: Annotated[float, Field(ge=0.05)] = 0.4
    """Grid step of the Poisson reconstruction, µm."""
    whole_cell_volume: Annotated[float, Field(gt=0, le=1e7)] = 1e6
    """A cell whose box is larger than this, in µm³, is repaired only around its soma."""
    neighbourhood: Positive = 25.0
    """Radius kept around the soma of such a cell, µm; at least five times the soma's radius."""


class SearchParameters(Section):
    """Finding the soma as the largest enclosed ball."""

    min_radius: Positive = 1.5
    """With no enclosed ball this large, in µm, the mesh has no soma."""
    max_radius: Positive = 75.0
    """An enclosed ball larger than this, in µm, means that the unit is wrong."""
    second_soma_share: Share = 0.45
    """A separate ball with this share of the largest one's radius is a second soma."""


class CutParameters(Section):
    """Cutting the dendrites off the soma, and judging the cut."""

    samples: Annotated[int, Field(ge=500, le=200_000)] = 6000
    """Points, spread by area, whose shape diameters set the two thresholds."""
    reach: Annotated[float, Field(ge=2)] = 5.0
    """Those points lie within this many soma radii of its centre."""
    diameter_rays: Annotated[int, Field(ge=4, le=256)] = 16
    """Rays whose median length is a point's shape diameter."""
    cone_degrees: Annotated[float, Field(gt=0, lt=90)] = 60.0
    """Their largest angle to the inward normal."""
    min_threshold_share: Share = 0.65
    """The second threshold is at least this share of the soma's typical diameter."""
    max_threshold_share: Share = 0.8
    """And at most this share, so that the second fit cannot halve a soma."""
    max_removed_share: Share = 0.5
    """Review if repair removed more of the neuron's surface."""
    max_patched_share: Share = 0.05
    """Review if more of the soma's surface closes holes in the input."""
    max_made_up_share: Share = 0.6
    """Review if more of it is made up, over holes and dendrites together."""
    max_left_out_share: Share = 0.1
    """Review if more of the soma-thick surface lies outside the cut."""
    max_sensitivity: Share = 0.15
    """Review if a second threshold 10% higher takes away more of the volume."""
    max_elongation: Positive = 3.0
    """Review if the soma is longer than this many diameters of its enclosed ball."""
    min_convexity: Share = 0.85
    """Review if the soma fills less of its convex hull."""


class RayGraphParameters(Section):
    """A soma as a stack of rings."""

    sections: Annotated[int, Field(ge=3, le=30)] = 7
    """Sections of the skeleton; there is one ring fewer."""
    rays_per_ring: Annotated[int, Field(ge=12, le=2000)] = 120
    """Rays cast to trace each ring."""
    max_hidden_share: Share = 0.02
    """Review, as not star-shaped, if more of the surface faces the centroid."""


class ExecutionParameters(Section):
    """How the work is run. These never change a result."""

    workers: Count | None = None
    """Local worker processes. The default is one a core, with 2 GB of memory for each."""
    item_timeout: Positive = 600.0
    """Seconds after which work on one neuron or dendrite counts as hung."""
    cohort_timeout: Positive = 14_400.0
    """The same for work on a whole cohort."""
    attempts: Count = 3
    """Tries at an item whose worker crashes, hangs or cannot read a file."""
    settle_seconds: Positive = 10.0
    """How long `data/raw` must hold still before the UI's sensor starts a run."""


class Parameters(Section):
    """The contents of ``params.yaml``."""

    neuron_files: FileUnits = FileUnits()
    soma_search: SearchParameters = SearchParameters()
    repair: RepairParameters = RepairParameters()
    soma_cut: CutParameters = CutParameters()
    ray_graph: RayGraphParameters = RayGraphParameters()
    execution: ExecutionParameters = ExecutionParameters()
