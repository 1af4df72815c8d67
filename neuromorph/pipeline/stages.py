"""The stage list. A stage that is added here is an asset, a DVC stage and a line of status."""

from neuromorph.dataset.stage import Stages
from neuromorph.pipeline.dendrite.dendrite_descriptors import DENDRITE_DESCRIPTORS
from neuromorph.pipeline.dendrite.found_spines import FOUND_SPINES
from neuromorph.pipeline.dendrite.raw_dendrites import RAW_DENDRITES
from neuromorph.pipeline.groups import groups_of
from neuromorph.pipeline.report import report_on
from neuromorph.pipeline.simulation import simulation_of
from neuromorph.pipeline.soma.raw_meshes import RAW_MESHES
from neuromorph.pipeline.soma.repaired_meshes import REPAIRED_MESHES
from neuromorph.pipeline.soma.soma_clusters import SOMA_CLUSTERS
from neuromorph.pipeline.soma.soma_descriptors import SOMA_COHORT, SOMA_DESCRIPTORS
from neuromorph.pipeline.soma.soma_network import SOMA_NETWORK
from neuromorph.pipeline.soma.soma_previews import SOMA_PREVIEWS
from neuromorph.pipeline.soma.soma_tests import SOMA_TESTS
from neuromorph.pipeline.soma.soma_validation import SOMA_VALIDATION
from neuromorph.pipeline.soma.somas import SOMAS
from neuromorph.pipeline.spine.raw_spines import RAW_SPINES
from neuromorph.pipeline.spine.repaired_spines import REPAIRED_SPINES
from neuromorph.pipeline.spine.spine_analyses import SPINE_ANALYSES
from neuromorph.pipeline.spine.spine_clusters import SPINE_CLUSTERS
from neuromorph.pipeline.spine.spine_descriptors import SPINE_COHORT, SPINE_DESCRIPTORS
from neuromorph.pipeline.spine.spine_previews import SPINE_PREVIEWS
from neuromorph.pipeline.spine.spine_rules import SPINE_RULES
from neuromorph.pipeline.spine.spine_tests import SPINE_TESTS

_RESULTS = (
    RAW_MESHES,
    REPAIRED_MESHES,
    SOMAS,
    SOMA_DESCRIPTORS,
    SOMA_VALIDATION,
    SOMA_PREVIEWS,
    groups_of(SOMA_COHORT),
    SOMA_NETWORK,
    SOMA_CLUSTERS,
    SOMA_TESTS,
    simulation_of("soma", SOMA_CLUSTERS),
    RAW_DENDRITES,
    FOUND_SPINES,
    RAW_SPINES,
    REPAIRED_SPINES,
    SPINE_DESCRIPTORS,
    SPINE_PREVIEWS,
    DENDRITE_DESCRIPTORS,
    groups_of(SPINE_COHORT, DENDRITE_DESCRIPTORS),
    SPINE_CLUSTERS,
    SPINE_RULES,
    SPINE_ANALYSES,
    SPINE_TESTS,
    simulation_of("spine", SPINE_CLUSTERS),
)
STAGES: Stages = {stage.name: stage for stage in (*_RESULTS, report_on(_RESULTS))}
