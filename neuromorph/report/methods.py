"""A methods paragraph, ready for a paper."""

from importlib.metadata import version

from neuromorph.parameters import Parameters
from neuromorph.report.findings import Values

_LIBRARIES = ("numpy", "scipy", "scikit-learn", "statsmodels", "trimesh")


def methods_paragraph(values: Values, parameters: Parameters, release: str, data_hash: str) -> str:
    """Only the steps that ran are described."""
    libraries = ", ".join(f"{name} {version(name)}" for name in _LIBRARIES)
    repair, cut, network, tests = (
        parameters.repair,
        parameters.soma_cut,
        parameters.soma_network,
        parameters.tests,
    )
    somas, spines = parameters.soma_clusters, parameters.spine_clusters
    family = values.get("spine_clusters", {}).get("covariance")
    mixtures = (
        "Mixtures of linear Gaussian networks, with arcs learned by structural EM,"
        if family == "network"
        else f"Gaussian mixtures with {family} covariance"
    )
    scale = "standardised" if spines.linear else "transformed and standardised"
    sentences = {
        "": f"Shapes were analysed with neuromorph {release} ({libraries}); the raw data have the "
        f"hash {data_hash}.",
        "somas": "Somas were cut after Luengo-Sánchez et al. (2015, doi:10.3389/fnana.2015.00137). "
        f"Surface with an ambient occlusion of {repair.enclosed_occlusion:g} or more was removed, "
        f"and the rest closed by Poisson reconstruction on a {repair.voxel:g} µm grid. Dendrites "
        f"were removed by two Gaussian-mixture thresholds on the shape diameter (the median of "
        f"{cut.diameter_rays} rays within {cut.cone_degrees:g}°), and their feet closed by "
        "thin-plate caps.",
        "soma_clusters": "A linear Gaussian network over the ring descriptors was learned by "
        f"hill climbing on BIC, keeping arcs found in over {network.min_strength:.0%} of "
        f"{network.bootstraps} bootstrap samples of {network.resample}. Mixtures of such networks "
        f"were fitted by EM for K = {somas.min_k} to {somas.max_k}, and K chosen by BIC.",
        "spine_descriptors": "Spines were described by six ellipses at equal geodesic steps from "
        "the base, after Luengo-Sánchez et al. (2018, doi:10.1371/journal.pcbi.1006221). Those "
        f"over {parameters.spine_repair.attached_within:g} µm from their insertion point were "
        "given a neck.",
        "spine_clusters": f"{mixtures} were fitted to the {scale} "
        f"spine descriptors for K = {spines.min_k} to {spines.max_k}, with {spines.restarts} "
        f"starts each (seed {spines.seed}), and K chosen by BIC. Gaps between them were tested by "
        "Hartigan's dip along their discriminant, on held-out data.",
    }
    if somas.covariance == "network":
        sentences["soma_clusters"] = (
            "Mixtures of linear Gaussian networks were fitted to the somas' ring descriptors by "
            f"structural EM for K = {somas.min_k} to {somas.max_k}, and K chosen by BIC."
        )
    for kind in ("soma", "spine"):
        if "frozen_on" in (clusters := values.get(f"{kind}_clusters", {})):
            sentences[f"{kind}_clusters"] = (
                f"Each {kind} was assigned to the most probable of {clusters['k']} clusters of a "
                f"mixture that had been fitted to {clusters['frozen_on']:,} {kind}s and frozen."
            )
    told = [text for asset, text in sentences.items() if not asset or values.get(asset)]
    if values.get("soma_clusters") or values.get("spine_clusters"):
        told.append(
            f"Clusters were tested against each factor by up to {tests.permutations:,} random "
            "relabellings at the level at which that factor varies, with Holm's correction "
            f"(α = {tests.alpha:g})."
        )
    return " ".join(told)
