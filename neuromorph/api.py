"""The public Python API. Each of these is also an attribute of ``neuromorph``."""

from neuromorph.dataset.params_file import read_parameters
from neuromorph.decision import Decision
from neuromorph.demo import make_demo
from neuromorph.dendrite.measure import Dendrite, find_spines
from neuromorph.errors import MissingInputError, NeuromorphError, NotEnoughDataError
from neuromorph.freezing import freeze_model
from neuromorph.history import Changes, diff_dataset
from neuromorph.io.meshes import read_mesh
from neuromorph.io.models import load_model, save_model
from neuromorph.io.tables import read_table
from neuromorph.io.volumes import read_volume
from neuromorph.launcher import RunReport, run_dataset
from neuromorph.models.cluster_model import ClusterModel
from neuromorph.models.clustering import Clustering
from neuromorph.models.mixture import Mixture
from neuromorph.models.rules import Ripper
from neuromorph.parameters import Parameters
from neuromorph.project import DatasetStatus, dataset_status, init_dataset
from neuromorph.results import Results, open_dataset
from neuromorph.review.desk import decide, mark_spine
from neuromorph.review.server import serve_review
from neuromorph.simulation.shapes import SimulatedShape, simulate
from neuromorph.soma.agreement import Agreement, compare_somas
from neuromorph.soma.clusters import cluster_somas, learn_soma_network
from neuromorph.soma.cut import Soma, cut_soma, segment_soma
from neuromorph.soma.descriptors import global_descriptors
from neuromorph.soma.ray_graph import RayGraph, rebuild_soma, trace_ray_graph
from neuromorph.soma.repair import RepairedNeuron, repair_neuron
from neuromorph.spine.clusters import cluster_spines
from neuromorph.spine.continuum import Separation, analyse_separation
from neuromorph.spine.explain import explain_clusters
from neuromorph.spine.measure import Spine, measure_spine
from neuromorph.spine.rebuild import rebuild_spine
from neuromorph.stats.cluster_tests import compare_clusters
from neuromorph.stats.groups import Comparison
from neuromorph.stats.study import compare_groups
from neuromorph.synthetic.dendrites import spiny_dendrite
from neuromorph.synthetic.neurons import NeuronShape, pyramidal_neuron
from neuromorph.synthetic.spines import SpineShape, dendritic_spine
from neuromorph.verdict import Verdict

__all__ = [
    "Agreement",
    "Changes",
    "ClusterModel",
    "Clustering",
    "Comparison",
    "DatasetStatus",
    "Decision",
    "Dendrite",
    "MissingInputError",
    "Mixture",
    "NeuromorphError",
    "NeuronShape",
    "NotEnoughDataError",
    "Parameters",
    "RayGraph",
    "RepairedNeuron",
    "Results",
    "Ripper",
    "RunReport",
    "Separation",
    "SimulatedShape",
    "Soma",
    "Spine",
    "SpineShape",
    "Verdict",
    "analyse_separation",
    "cluster_somas",
    "cluster_spines",
    "compare_clusters",
    "compare_groups",
    "compare_somas",
    "cut_soma",
    "dataset_status",
    "decide",
    "dendritic_spine",
    "diff_dataset",
    "explain_clusters",
    "find_spines",
    "freeze_model",
    "global_descriptors",
    "init_dataset",
    "learn_soma_network",
    "load_model",
    "make_demo",
    "mark_spine",
    "measure_spine",
    "open_dataset",
    "pyramidal_neuron",
    "read_mesh",
    "read_parameters",
    "read_table",
    "read_volume",
    "rebuild_soma",
    "rebuild_spine",
    "repair_neuron",
    "run_dataset",
    "save_model",
    "segment_soma",
    "serve_review",
    "simulate",
    "spiny_dendrite",
    "trace_ray_graph",
]
