"""Every parameter, with its default, its range and its meaning. Lengths are µm."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from neuromorph.errors import NeuromorphError
from neuromorph.units import Scale, scale_of

Positive = Annotated[float, Field(gt=0)]
Share = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[int, Field(ge=1)]
Ks = Annotated[int, Field(ge=1, le=50)]
Seed = Annotated[int, Field(ge=0, lt=2**31)]
Weights = tuple[float, float, float, float]


class Section(BaseModel):
    """A group of parameters. It cannot be changed, and refuses keys that it does not have."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True
    )


class FileUnits(Section):
    """The unit of the coordinates in the files. Give one of the two; the default is µm."""

    units: Literal["nm", "um", "mm", "m"] | None = None
    """nm, um, mm or m."""
    scale: float | tuple[float, float, float] | None = None
    """µm per file unit, or [X, Y, Z]. A `scale` column in the metadata overrides it by file."""

    @field_validator("scale", mode="before")
    @classmethod
    def _one_factor_or_three(cls, scale: Scale | str | None) -> Scale | None:
        try:
            return None if scale is None else scale_of(scale)
        except NeuromorphError:
            raise ValueError("give one positive number, or three") from None

    @model_validator(mode="after")
    def _one_of_the_two(self) -> Self:
        if self.units and self.scale:
            raise ValueError("give units or scale, not both")
        return self

    @property
    def micrometres(self) -> Scale:
        """µm per file unit."""
        return scale_of(self.scale, self.units)


class SurfaceFiles(FileUnits):
    """A mesh's unit, by default µm: give one of the two. A volume has its own, or takes scale."""

    labels: tuple[int, ...] = ()
    """In a volume of labels, those that are the cell. A `volume_label` column overrides them."""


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
    max_flat_share: Share = 0.06
    """Review, as cut by the image's border, if more of the surface lies in one outer plane."""
    max_groove_depth: Share = 0.04
    """Review, as two fused somas, if a groove all round is deeper than this share of the radius."""
    max_roughness: Positive = 0.03
    """If the finest ripples raise the area by more, they are taken for steps and smoothed."""


class RayGraphParameters(Section):
    """A soma as a stack of rings."""

    sections: Annotated[int, Field(ge=3, le=30)] = 7
    """Sections of the skeleton; there is one ring fewer."""
    rays_per_ring: Annotated[int, Field(ge=12, le=2000)] = 120
    """Rays cast to trace each ring."""
    max_hidden_share: Share = 0.02
    """Review, as not star-shaped, if more of the surface faces the centroid."""


class SpineSearchParameters(Section):
    """Finding a dendrite's centreline and its spines."""

    min_length: Positive = 0.3
    """A spine's tip is at least this far over the surface from its cut, in µm."""
    max_length: Positive = 5.0
    """Anything longer, in µm, is a branch or an axon."""
    flare: Annotated[float, Field(gt=0, lt=1)] = 0.8
    """A spine is cut where its radius grows by this much for each µm down its side."""
    neck_share: Annotated[float, Field(gt=0, lt=1)] = 0.6
    """The shaft does not go on through a neck with under this share of its diameter."""
    min_branch_length: Positive = 2.0
    """A protrusion with no such neck is a branch if it is longer than this, in µm."""
    min_shaft_diameter: Positive = 0.3
    """A thinner branch or piece, in µm, is taken for an axon, and left out."""
    min_stretch: Annotated[float, Field(gt=1)] = 1.8
    """A shaft this many times as deep as it is wide is taken to be blurred."""
    reach: Positive = 1.0
    """A loose piece within this of the shaft or of a spine, in µm, is joined to it."""
    max_edge: Positive = 0.12
    """A mesh whose median face has no edge as short, in µm, is too coarse to count spines on."""
    max_unevenness: Annotated[float, Field(gt=1)] = 2.0
    """Review a dendrite whose long radii are typically this many times its short ones."""
    max_stray_share: Share = 0.72
    """Review one if more of its area, plain spines apart, is more than a tube would have."""

    @property
    def long_spine(self) -> float:
        """Halfway from the shortest branch to the longest spine."""
        return (self.min_branch_length + self.max_length) / 2


class SpineRepairParameters(Section):
    """Joining a spine's pieces, and finding its base."""

    attached_within: Positive = 0.15
    """A spine farther than this from its insertion point, in µm, is given a neck."""
    max_gap: Positive = 2.0
    """A wider gap, in µm, to the point or between pieces, is taken for a mistake and fails."""
    max_made_up_share: Share = 0.5
    """Review if more of the surface is made up."""
    max_hole_share: Share = 0.03
    """Review if holes other than the base take more of the surface."""
    min_cap_score: float = 10.0
    """A cap is taken for the base without doubt from this score up; see the method."""
    min_cap_lead: Annotated[float, Field(ge=0)] = 2.5
    """And only if it leads any cap that faces the other way by this much."""


class SpineShapeParameters(Section):
    """Measuring and classing a spine."""

    min_volume: Positive = 0.002
    """Review a spine smaller than this, in µm³."""
    min_neck: Positive = 0.02
    """Review a spine whose neck is thinner than this, in µm: the mesh is pinched there."""
    min_blur: Positive = 0.2
    """A spine is drawn out by blur if its neck is this much deeper than it is wide, in µm."""
    max_blur_elevation: Annotated[float, Field(gt=0, le=90)] = 55.0
    """Review a blurred spine that climbs along the blur more steeply than this, in degrees."""
    second_head: Share = 0.5
    """Review, as two-headed, if a second head has this share of the first one's diameter."""
    max_clipped_share: Share = 0.01
    """Review, as clipped, if an outer plane other than the base takes this share of the area."""
    branch_length: Positive = 0.5
    """Review, as branched, if a second tip stands this far clear of the fork, in µm."""
    branch_widths: Positive = 2.0
    """And at least this many times its own thickness."""
    mushroom_odds: Weights = (-6.9, 12.6, -3.1, 6.7)
    """Log odds of mushroom against thin: the weights of log length, log head, log neck and 1."""
    stubby_odds: Weights = (-8.5, -14.5, 23.1, 7.2)
    """The same for stubby."""
    filopodium_ratio: Positive = 6.0
    """A thin spine is a filopodium if its length is over this many times its head's width."""
    filopodium_head: Positive = 0.3
    """And its head is no wider than this, in µm."""


class NetworkParameters(Section):
    """Learning the spatial Bayesian network."""

    bootstraps: Annotated[int, Field(ge=1, le=100_000)] = 200
    """Structure searches, each on a resample."""
    resample: Literal["somas", "rows"] = "somas"
    """What is resampled. The thesis resamples rows, although a soma's rows are not independent."""
    min_strength: Share = 0.95
    """An arc is kept if it is found in more than this share of the searches."""
    within_clusters: bool = True
    """If the somas form clusters, drop arcs that only the clusters' different means explain."""
    seed: Seed = 0
    """The random seed."""


class ClusterParameters(Section):
    """Fitting mixtures, and choosing among them by BIC."""

    min_k: Ks = 1
    """The fewest clusters to try."""
    max_k: Ks = 10
    """The most."""
    keep_k: tuple[Ks, ...] = ()
    """Further K to analyse beside the best. They never change which is best."""
    restarts: Annotated[int, Field(ge=1, le=1000)] = 7
    """Starts for each K."""
    tolerance: Positive = 1e-4
    """EM stops when the mean log-likelihood gains less."""
    max_iterations: Count = 300
    """Or after this many steps."""
    linear: bool = False
    """Transform no column, as in the published studies."""
    min_cluster_size: Annotated[int, Field(ge=2)] = 5
    """A fit with a smaller cluster is not a candidate."""
    prior_rows: Annotated[float, Field(ge=0)] = 0.0
    """Each cluster's covariance is drawn towards the cohort's, as if by this many items."""
    simulation_prior_rows: Positive = 2.0
    """Draws mix a cluster's own covariance with this many items' worth of the model's."""
    stability_resamples: Annotated[int, Field(ge=0, le=1000)] = 20
    """Refits on resampled data, to see which clusters come back."""
    k_refits: Annotated[int, Field(ge=0, le=1000)] = 3
    """Refits on 90% of the items, each with its own seed, to see whether K comes back."""
    seed: Seed = 0
    """The random seed."""

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.min_k > self.max_k:
            raise ValueError("min_k must not be above max_k")
        return self

    @property
    def ks(self) -> list[int]:
        """The K that BIC chooses among."""
        return list(range(self.min_k, self.max_k + 1))


class SomaClusterParameters(ClusterParameters):
    """Clustering somas with a mixture of Bayesian networks."""

    max_k: Ks = 6
    """The most."""
    restarts: Annotated[int, Field(ge=1, le=1000)] = 4
    """Starts for each K."""
    prior_rows: Annotated[float, Field(ge=0)] = 2.0
    """Each cluster's covariance is drawn towards the cohort's, as if by this many items."""
    k_refits: Annotated[int, Field(ge=0, le=1000)] = 20
    """Refits on 90% of the items, each with its own seed, to see whether K comes back."""
    covariance: Literal["template", "network"] = "template"
    """The arcs: the `template` that all slices share, or a `network` learned by structural EM."""
    min_items: Annotated[int, Field(ge=5)] = 20
    """With fewer somas, none of the models is fitted."""


class SpineClusterParameters(ClusterParameters):
    """Clustering spines with a Gaussian mixture."""

    covariance: Literal["best", "spherical", "diagonal", "tied", "full", "network"] = "best"
    """spherical, diagonal, tied, full, network, or the best of them by BIC."""
    min_items: Annotated[int, Field(ge=5)] = 60
    """With fewer spines, none of the models is fitted."""


class StatisticsParameters(Section):
    """Statistical tests."""

    alpha: Annotated[float, Field(gt=0, lt=1)] = 0.05
    """The level of the tests, and one minus the coverage of the intervals."""
    permutations: Annotated[int, Field(ge=199, le=1_000_000)] = 9999
    """Random relabellings in a test."""
    distance_bin: Positive = 50.0
    """Width of the bins of `distance_to_soma`, µm."""
    max_distance: Positive | None = 300.0
    """Spines beyond this, in µm, are left out of that test, as in the paper; null keeps all."""
    seed: Seed = 0
    """The random seed."""


class GroupParameters(Section):
    """Comparing groups in plain measures."""

    factors: tuple[str, ...] = ()
    """The columns of the metadata to compare by. The default is all that are not free text."""
    measures: tuple[str, ...] = ()
    """The default is density, class shares and the plain sizes."""
    reference: dict[str, str | int | float] = {}
    """By factor, the level to compare with: else one such as control or WT, or the first."""
    interactions: tuple[tuple[str, str], ...] = ()
    """Pairs of factors to cross, as [[genotype, treatment]]."""


class RuleParameters(Section):
    """Describing clusters by rules."""

    max_rules: Count = 6
    """For each cluster."""
    max_conditions: Count = 8
    """In each rule."""
    held_out_share: Annotated[float, Field(gt=0, lt=1)] = 0.3
    """The share of dendrites on which the rules are scored, and not learned."""
    seed: Seed = 0
    """The random seed."""


class SimulationParameters(Section):
    """Drawing new shapes."""

    per_cluster: Annotated[int, Field(ge=1, le=10_000)] = 10
    """Shapes that the dataset keeps for each cluster."""
    seed: Seed = 0
    """The random seed."""


class ReportParameters(Section):
    """The report."""

    title: str | None = None
    """The dataset's name. Without one, the page shows that of the folder that it is opened in."""


class ExecutionParameters(Section):
    """How the work is run. These never change a result."""

    workers: Count | None = None
    """Local worker processes. The default is one a core, with 2 GB of memory for each."""
    item_timeout: Positive = 600.0
    """Seconds after which work on one neuron or spine counts as hung."""
    cohort_timeout: Positive = 14_400.0
    """The same for work on a whole cohort."""
    attempts: Count = 3
    """Tries at an item whose worker crashes, hangs or cannot read a file."""
    settle_seconds: Positive = 10.0
    """How long `data/raw` must hold still before the UI's sensor starts a run."""


class Parameters(Section):
    """The contents of ``params.yaml``."""

    neuron_files: SurfaceFiles = SurfaceFiles()
    soma_search: SearchParameters = SearchParameters()
    repair: RepairParameters = RepairParameters()
    soma_cut: CutParameters = CutParameters()
    ray_graph: RayGraphParameters = RayGraphParameters()
    spine_files: FileUnits = FileUnits()
    dendrite_files: SurfaceFiles = SurfaceFiles()
    spine_search: SpineSearchParameters = SpineSearchParameters()
    spine_repair: SpineRepairParameters = SpineRepairParameters()
    spine_shape: SpineShapeParameters = SpineShapeParameters()
    soma_network: NetworkParameters = NetworkParameters()
    soma_clusters: SomaClusterParameters = SomaClusterParameters()
    spine_clusters: SpineClusterParameters = SpineClusterParameters()
    groups: GroupParameters = GroupParameters()
    rules: RuleParameters = RuleParameters()
    tests: StatisticsParameters = StatisticsParameters()
    simulation: SimulationParameters = SimulationParameters()
    report: ReportParameters = ReportParameters()
    execution: ExecutionParameters = ExecutionParameters()
