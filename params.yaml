# Lengths are µm. A key that is left out has its default; an unknown one is an error.

# A mesh's unit, by default µm: give one of the two. A volume has its own, or takes scale.
neuron_files:
  # nm, um, mm or m.
  units: null
  # µm per file unit, or [X, Y, Z]. A `scale` column in the metadata overrides it by file.
  scale: null
  # In a volume of labels, those that are the cell. A `volume_label` column overrides them.
  labels: []

# Finding the soma as the largest enclosed ball.
soma_search:
  # With no enclosed ball this large, in µm, the mesh has no soma.
  min_radius: 1.5
  # An enclosed ball larger than this, in µm, means that the unit is wrong.
  max_radius: 75.0
  # A separate ball with this share of the largest one's radius is a second soma.
  second_soma_share: 0.45

# Removing what a neuron's surface encloses, and closing it.
repair:
  # Rays over each side of a patch that is not plainly in the open.
  occlusion_rays: 32
  # Side of the patches of surface that are kept or removed together, µm.
  patch_size: 0.8
  # A patch at least this occluded on both sides is enclosed, and removed.
  enclosed_occlusion: 0.95
  # A patch at least this occluded is removed too if it leads to an enclosed one.
  shaded_occlusion: 0.6
  # How far shaded surface is followed from enclosed surface, µm.
  track_depth: 2.5
  # Grid step of the Poisson reconstruction, µm.
  voxel: 0.4
  # A cell whose box is larger than this, in µm³, is repaired only around its soma.
  whole_cell_volume: 1000000.0
  # Radius kept around the soma of such a cell, µm; at least five times the soma's radius.
  neighbourhood: 25.0

# Cutting the dendrites off the soma, and judging the cut.
soma_cut:
  # Points, spread by area, whose shape diameters set the two thresholds.
  samples: 6000
  # Those points lie within this many soma radii of its centre.
  reach: 5.0
  # Rays whose median length is a point's shape diameter.
  diameter_rays: 16
  # Their largest angle to the inward normal.
  cone_degrees: 60.0
  # The second threshold is at least this share of the soma's typical diameter.
  min_threshold_share: 0.65
  # And at most this share, so that the second fit cannot halve a soma.
  max_threshold_share: 0.8
  # Review if repair removed more of the neuron's surface.
  max_removed_share: 0.5
  # Review if more of the soma's surface closes holes in the input.
  max_patched_share: 0.05
  # Review if more of it is made up, over holes and dendrites together.
  max_made_up_share: 0.6
  # Review if more of the soma-thick surface lies outside the cut.
  max_left_out_share: 0.1
  # Review if a second threshold 10% higher takes away more of the volume.
  max_sensitivity: 0.15
  # Review if the soma is longer than this many diameters of its enclosed ball.
  max_elongation: 3.0
  # Review if the soma fills less of its convex hull.
  min_convexity: 0.85
  # Review, as cut by the image's border, if more of the surface lies in one outer plane.
  max_flat_share: 0.06
  # Review, as two fused somas, if a groove all round is deeper than this share of the radius.
  max_groove_depth: 0.04
  # If the finest ripples raise the area by more, they are taken for steps and smoothed.
  max_roughness: 0.03

# A soma as a stack of rings.
ray_graph:
  # Sections of the skeleton; there is one ring fewer.
  sections: 7
  # Rays cast to trace each ring.
  rays_per_ring: 120
  # Review, as not star-shaped, if more of the surface faces the centroid.
  max_hidden_share: 0.02

# The unit of the coordinates in the files. Give one of the two; the default is µm.
spine_files:
  # nm, um, mm or m.
  units: null
  # µm per file unit, or [X, Y, Z]. A `scale` column in the metadata overrides it by file.
  scale: null

# A mesh's unit, by default µm: give one of the two. A volume has its own, or takes scale.
dendrite_files:
  # nm, um, mm or m.
  units: null
  # µm per file unit, or [X, Y, Z]. A `scale` column in the metadata overrides it by file.
  scale: null
  # In a volume of labels, those that are the cell. A `volume_label` column overrides them.
  labels: []

# Finding a dendrite's centreline and its spines.
spine_search:
  # A spine's tip is at least this far over the surface from its cut, in µm.
  min_length: 0.3
  # Anything longer, in µm, is a branch or an axon.
  max_length: 5.0
  # A spine is cut where its radius grows by this much for each µm down its side.
  flare: 0.8
  # The shaft does not go on through a neck with under this share of its diameter.
  neck_share: 0.6
  # A protrusion with no such neck is a branch if it is longer than this, in µm.
  min_branch_length: 2.0
  # A thinner branch or piece, in µm, is taken for an axon, and left out.
  min_shaft_diameter: 0.3
  # A shaft this many times as deep as it is wide is taken to be blurred.
  min_stretch: 1.8
  # A loose piece within this of the shaft or of a spine, in µm, is joined to it.
  reach: 1.0
  # A mesh whose median face has no edge as short, in µm, is too coarse to count spines on.
  max_edge: 0.12
  # Review a dendrite whose long radii are typically this many times its short ones.
  max_unevenness: 2.0
  # Review one if more of its area, plain spines apart, is more than a tube would have.
  max_stray_share: 0.72

# Joining a spine's pieces, and finding its base.
spine_repair:
  # A spine farther than this from its insertion point, in µm, is given a neck.
  attached_within: 0.15
  # A wider gap, in µm, to the point or between pieces, is taken for a mistake and fails.
  max_gap: 2.0
  # Review if more of the surface is made up.
  max_made_up_share: 0.5
  # Review if holes other than the base take more of the surface.
  max_hole_share: 0.03
  # A cap is taken for the base without doubt from this score up; see the method.
  min_cap_score: 10.0
  # And only if it leads any cap that faces the other way by this much.
  min_cap_lead: 2.5

# Measuring and classing a spine.
spine_shape:
  # Review a spine smaller than this, in µm³.
  min_volume: 0.002
  # Review a spine whose neck is thinner than this, in µm: the mesh is pinched there.
  min_neck: 0.02
  # A spine is drawn out by blur if its neck is this much deeper than it is wide, in µm.
  min_blur: 0.2
  # Review a blurred spine that climbs along the blur more steeply than this, in degrees.
  max_blur_elevation: 55.0
  # Review, as two-headed, if a second head has this share of the first one's diameter.
  second_head: 0.5
  # Review, as clipped, if an outer plane other than the base takes this share of the area.
  max_clipped_share: 0.01
  # Review, as branched, if a second tip stands this far clear of the fork, in µm.
  branch_length: 0.5
  # And at least this many times its own thickness.
  branch_widths: 2.0
  # Log odds of mushroom against thin: the weights of log length, log head, log neck and 1.
  mushroom_odds: [-6.9, 12.6, -3.1, 6.7]
  # The same for stubby.
  stubby_odds: [-8.5, -14.5, 23.1, 7.2]
  # A thin spine is a filopodium if its length is over this many times its head's width.
  filopodium_ratio: 6.0
  # And its head is no wider than this, in µm.
  filopodium_head: 0.3

# Learning the spatial Bayesian network.
soma_network:
  # Structure searches, each on a resample.
  bootstraps: 200
  # What is resampled. The thesis resamples rows, although a soma's rows are not independent.
  resample: "somas"
  # An arc is kept if it is found in more than this share of the searches.
  min_strength: 0.95
  # If the somas form clusters, drop arcs that only the clusters' different means explain.
  within_clusters: true
  # The random seed.
  seed: 0

# Clustering somas with a mixture of Bayesian networks.
soma_clusters:
  # The fewest clusters to try.
  min_k: 1
  # The most.
  max_k: 6
  # Further K to analyse beside the best. They never change which is best.
  keep_k: []
  # Starts for each K.
  restarts: 4
  # EM stops when the mean log-likelihood gains less.
  tolerance: 0.0001
  # Or after this many steps.
  max_iterations: 300
  # Transform no column, as in the published studies.
  linear: false
  # A fit with a smaller cluster is not a candidate.
  min_cluster_size: 5
  # Each cluster's covariance is drawn towards the cohort's, as if by this many items.
  prior_rows: 2.0
  # Draws mix a cluster's own covariance with this many items' worth of the model's.
  simulation_prior_rows: 2.0
  # Refits on resampled data, to see which clusters come back.
  stability_resamples: 20
  # Refits on 90% of the items, each with its own seed, to see whether K comes back.
  k_refits: 20
  # The random seed.
  seed: 0
  # The arcs: the `template` that all slices share, or a `network` learned by structural EM.
  covariance: "template"
  # With fewer somas, none of the models is fitted.
  min_items: 20

# Clustering spines with a Gaussian mixture.
spine_clusters:
  # The fewest clusters to try.
  min_k: 1
  # The most.
  max_k: 10
  # Further K to analyse beside the best. They never change which is best.
  keep_k: []
  # Starts for each K.
  restarts: 7
  # EM stops when the mean log-likelihood gains less.
  tolerance: 0.0001
  # Or after this many steps.
  max_iterations: 300
  # Transform no column, as in the published studies.
  linear: false
  # A fit with a smaller cluster is not a candidate.
  min_cluster_size: 5
  # Each cluster's covariance is drawn towards the cohort's, as if by this many items.
  prior_rows: 0.0
  # Draws mix a cluster's own covariance with this many items' worth of the model's.
  simulation_prior_rows: 2.0
  # Refits on resampled data, to see which clusters come back.
  stability_resamples: 20
  # Refits on 90% of the items, each with its own seed, to see whether K comes back.
  k_refits: 3
  # The random seed.
  seed: 0
  # spherical, diagonal, tied, full, network, or the best of them by BIC.
  covariance: "best"
  # With fewer spines, none of the models is fitted.
  min_items: 60

# Comparing groups in plain measures.
groups:
  # The columns of the metadata to compare by. The default is all that are not free text.
  factors: []
  # The default is density, class shares and the plain sizes.
  measures: []
  # By factor, the level to compare with: else one such as control or WT, or the first.
  reference: {}
  # Pairs of factors to cross, as [[genotype, treatment]].
  interactions: []

# Describing clusters by rules.
rules:
  # For each cluster.
  max_rules: 6
  # In each rule.
  max_conditions: 8
  # The share of dendrites on which the rules are scored, and not learned.
  held_out_share: 0.3
  # The random seed.
  seed: 0

# Statistical tests.
tests:
  # The level of the tests, and one minus the coverage of the intervals.
  alpha: 0.05
  # Random relabellings in a test.
  permutations: 9999
  # Width of the bins of `distance_to_soma`, µm.
  distance_bin: 50.0
  # Spines beyond this, in µm, are left out of that test, as in the paper; null keeps all.
  max_distance: 300.0
  # The random seed.
  seed: 0

# Drawing new shapes.
simulation:
  # Shapes that the dataset keeps for each cluster.
  per_cluster: 10
  # The random seed.
  seed: 0

# The report.
report:
  # The dataset's name. Without one, the page shows that of the folder that it is opened in.
  title: null

# How the work is run. These never change a result.
execution:
  # Local worker processes. The default is one a core, with 2 GB of memory for each.
  workers: null
  # Seconds after which work on one neuron or spine counts as hung.
  item_timeout: 600.0
  # The same for work on a whole cohort.
  cohort_timeout: 14400.0
  # Tries at an item whose worker crashes, hangs or cannot read a file.
  attempts: 3
  # How long `data/raw` must hold still before the UI's sensor starts a run.
  settle_seconds: 10.0
