"""The methods, ready for a paper. Each sentence is made from the record of a step that ran."""

from collections.abc import Callable, Iterator, Sequence
from importlib.metadata import version
from math import isclose

from neuromorph.report.findings import spines_in_words, standings_in_words
from neuromorph.report.record import Row, RunRecord
from neuromorph.report.wording import count_of, listed, plain_name
from neuromorph.spine.columns import BY_HAND, CLOSED_HOLES, GREW_A_NECK, JOINED

_LIBRARIES = ("numpy", "scipy", "scikit-learn", "statsmodels", "trimesh")
_LEVELS = ("individual", "cell", "dendrite")
_BASES = {
    "found on the dendrite": "the cut from the dendrite",
    "insertion point": "a given insertion point",
    "dendrite surface": "the contact with the dendrite's surface",
    "rim": "the open rim",
    "cap": "the cap that closes the cut",
    "shape": "the thinner end",
    BY_HAND: "placed by hand",
}
_REPAIRS = {
    CLOSED_HOLES: "Holes were closed in {}.",
    JOINED: "Pieces were joined in {}.",
    GREW_A_NECK: "A neck to the base was made up for {}.",
}


def methods_of(record: RunRecord) -> dict[str, str]:
    """By asset, what it did. One that did not run has no entry."""
    steps: dict[str, Callable[[RunRecord], Iterator[str]]] = {
        "repaired_meshes": _repair,
        "somas": _cut,
        "soma_descriptors": _soma_measures,
        "soma_validation": _validation,
        "found_spines": _search,
        "spine_descriptors": _spine_measures,
        "soma_groups": lambda record: _groups(record, "soma"),
        "spine_groups": lambda record: _groups(record, "spine"),
        "soma_network": _network,
        "soma_clusters": lambda record: _clusters(record, "soma"),
        "soma_tests": lambda record: _tests(record, "soma"),
        "simulated_somas": lambda record: _simulation(record, "soma"),
        "spine_clusters": lambda record: _clusters(record, "spine"),
        "spine_analyses": _separation,
        "spine_rules": _rules,
        "spine_tests": lambda record: _tests(record, "spine"),
        "simulated_spines": lambda record: _simulation(record, "spine"),
    }
    told = {
        asset: " ".join(tell(record)) for asset, tell in steps.items() if asset in record.values
    }
    return {asset: text for asset, text in told.items() if text}


def software_sentence(release: str, data_hash: str) -> str:
    """What the run was made with, and of."""
    libraries = ", ".join(f"{name} {version(name)}" for name in _LIBRARIES)
    return (
        f"Shapes were analysed with neuromorph {release} ({libraries}). "
        f"The raw data have the hash {data_hash}."
    )


def _repair(record: RunRecord) -> Iterator[str]:
    made, rules = record.made("repaired_meshes"), record.parameters.repair
    if rebuilt := sum(values["rebuilt"] for values in made):
        yield (
            f"In {rebuilt:,} of {count_of(len(made), 'neuron')}, any surface with an ambient "
            f"occlusion of {rules.enclosed_occlusion:g} or more was removed, with shaded surface "
            "that led to it, and the rest was closed by Poisson reconstruction on a grid no finer "
            f"than {rules.voxel:g} µm."
        )
    if sound := len(made) - rebuilt:
        yield f"No repair was needed for {count_of(sound, 'neuron')}."
    if cropped := sum(values["cropped"] for values in made):
        yield f"Only the soma's neighbourhood was used of {count_of(cropped, 'whole cell')}."


def _cut(record: RunRecord) -> Iterator[str]:
    made, rules = record.made("somas"), record.parameters.soma_cut
    if ours := [values for values in made if "apical_threshold" in values]:
        shares = [values["apical_threshold"] / values["soma_diameter"] for values in ours]
        lowest, highest = (
            sum(isclose(share, bound) for share in shares)
            for bound in (rules.min_threshold_share, rules.max_threshold_share)
        )
        settings = {
            f"the upper bound in {highest:,}": highest,
            f"the lower bound in {lowest:,}": lowest,
            f"the fits in {(fitted := len(ours) - highest - lowest):,}": fitted,
        }
        yield (
            f"The soma was cut from {count_of(len(ours), 'neuron')} after Luengo-Sánchez et al. "
            "(2015, doi:10.3389/fnana.2015.00137), by a threshold on the shape diameter (the "
            f"median of {rules.diameter_rays} rays within {rules.cone_degrees:g}°). The threshold "
            "came from two successive fits of two Gaussians, but was held between "
            f"{rules.min_threshold_share:g} and {rules.max_threshold_share:g} of the soma's own "
            f"diameter; it was set by {listed(text for text, n in settings.items() if n)}. "
            "The feet of dendrites were closed by thin-plate caps."
        )
    if smoothed := sum(values["roughness"] > rules.max_roughness for values in ours):
        yield f"The steps of slices or voxels were smoothed out of {count_of(smoothed, 'soma')}."
    if by_hand := len(made) - len(ours):
        yield f"A cut made by hand was used for {count_of(by_hand, 'soma')}."


def _soma_measures(record: RunRecord) -> Iterator[str]:
    somas = record.items["soma_descriptors"]
    if record.made("soma_descriptors"):
        rings = record.parameters.ray_graph.sections - 1
        yield f"Each soma was measured whole, and by {rings} ellipses along its long axis."
    yield f"Of {count_of(len(somas), 'neuron')}: {standings_in_words(somas)}."
    yield _who_entered(record, "soma")


def _who_entered(record: RunRecord, kind: str) -> str:
    if record.has_own_table(kind):
        return (
            f"These {kind}s were not analysed further: a table made elsewhere was, in their place."
        )
    return f"Only {kind}s that were ok or accepted were included."


def _validation(record: RunRecord) -> Iterator[str]:
    if compared := {row["id"] for row in record.rows("soma_validation/agreement")}:
        yield (
            f"The cuts of {count_of(len(compared), 'soma')} were compared with reference cuts, by "
            "the root mean square distance between the surfaces, in the worse direction."
        )


def _search(record: RunRecord) -> Iterator[str]:
    if not (made := record.made("found_spines")):
        return
    rules, total = record.parameters.spine_search, sum(values["length"] for values in made)
    yield (
        f"Spines were sought on {count_of(len(made), 'dendrite')}, {total:,.0f} µm in all. The "
        "centreline followed the widest ways through the balls that fit inside. A protrusion "
        f"{rules.min_length:g} to {rules.max_length:g} µm long was cut where its outline flared "
        f"into the shaft, by {rules.flare:g} µm of radius for each µm down its side."
    )
    if blurred := sum(values["stretch"] > 1 for values in made):
        yield f"For the search, the blur was squeezed out of {count_of(blurred, 'shaft')}."
    if any("density" in values for values in made):
        yield "Density is all spines, flagged and excluded ones too, over the centreline's length."
    if marked := _by_hand(record, "spine"):
        yield f"It includes {count_of(marked, 'spine')} that the search missed, marked by hand."
    yield f"Of the dendrites: {standings_in_words(record.items['found_spines'])}."


def _by_hand(record: RunRecord, edit: str) -> int:
    return sum(edit in row["by_hand"].split(", ") for row in record.decisions)


def _spine_measures(record: RunRecord) -> Iterator[str]:
    values = record.values["spine_descriptors"]
    if sources := values["base_sources"]:
        commonest = sorted(sources, key=sources.get, reverse=True)
        yield f"A spine's base was {listed(f'{_BASES[s]} in {sources[s]:,}' for s in commonest)}."
        for done, sentence in _REPAIRS.items():
            if values["repairs"][done]:
                yield sentence.format(count_of(values["repairs"][done], "spine"))
        yield (
            "Length was taken along the widest way through the spine, from the base to the tip. "
            "The head's diameter is that of the largest ball that fits in the far half, and the "
            "neck's that of the smallest on the way to it."
        )
        if blurred := sum(made["blurred"] for made in record.made("spine_descriptors")):
            struck = ", counting any that were struck out" if "spines_struck" in values else ""
            yield (
                f"Blur had drawn out {blurred:,} of the shapes{struck}. Their lengths "
                "and diameters were corrected for it; volumes, areas and ring descriptors were not."
            )
        changed = _by_hand(record, "class")
        yield (
            "Classes came from a logistic model of length, head and neck"
            f"{f', except for {changed:,} set by hand' if changed else ''}. The 54 ring "
            "descriptors came from six ellipses at equal geodesic steps from the base, after "
            "Luengo-Sánchez et al. (2018, doi:10.1371/journal.pcbi.1006221)."
        )
    yield f"Of {spines_in_words(values, len(record.items['spine_descriptors']))}"
    yield _who_entered(record, "spine")


def _groups(record: RunRecord, kind: str) -> Iterator[str]:
    rows = record.rows(f"{kind}_groups/comparisons")
    tested = [row for row in rows if row["p"] is not None]
    values = record.values[f"{kind}_groups"]
    counts = {name: values["nesting"][name] for name in _LEVELS if name in values["nesting"]}
    levels = list(map(plain_name, counts))
    sample = ", ".join(count_of(count, plain_name(name)) for name, count in counts.items())
    model = (
        f"a linear model with a random intercept for each {listed(levels)} that held several, "
        "fitted by REML"
        if levels
        else "a linear model"
    )
    yield (
        f"Of {count_of(values['compared'], kind)}{sample and f' ({sample})'}, those that have each "
        "factor were compared by "
        f"{listed(dict.fromkeys(row['factor'] for row in rows))}, each measure in {model}. "
        "An effect is not adjusted for factors that its name does not give."
    )
    if any(row["scale"] == "ratio" for row in rows):
        yield "Sizes are compared as ratios of geometric means, or of plain means if one can be 0."
    if any(row["measure"] == "density" for row in rows):
        yield "Densities are compared as ratios of counts over lengths."
    if any(":" in row["factor"] and not row["reference"] for row in rows):
        yield "An interaction is a ratio of two such ratios, or a difference of two differences."
    if not tested:
        yield "The design allowed no test."
        return
    replicates = listed(dict.fromkeys(f"{plain_name(row['replicate'])}s" for row in tested))
    yield (
        f"Intervals and p come from the scatter of the {replicates} (CR2, with Bell and "
        "McCaffrey's degrees of freedom). Each factor's p, but not its intervals, were corrected "
        f"by Benjamini and Hochberg's method (α = {record.parameters.tests.alpha:g}; "
        f"{count_of(len(tested), 'test')} in all)."
    )


def _network(record: RunRecord) -> Iterator[str]:
    if record.is_frozen("soma"):
        return
    rules = record.parameters.soma_network
    yield (
        "A linear Gaussian network over neighbouring sections of the somas was learned by hill "
        f"climbing on BIC. It kept the {count_of(record.values['soma_network']['arcs'], 'arc')} "
        f"found in over {rules.min_strength:.0%} of {rules.bootstraps:,} bootstrap samples of "
        f"{rules.resample}."
    )


def _clusters(record: RunRecord, kind: str) -> Iterator[str]:
    values = record.values[f"{kind}_clusters"]
    if record.is_frozen(kind):
        yield (
            f"Each of {count_of(values['modelled'], kind)} was assigned to the most probable of "
            f"{count_of(values['k'], 'cluster')} of a mixture that had been fitted to "
            f"{count_of(values['frozen_on'], kind)} and frozen."
        )
        return
    rules = getattr(record.parameters, f"{kind}_clusters")
    selection = [row for row in record.rows(f"{kind}_clusters/selection") if row["k"] in rules.ks]
    if rules.covariance == "template":
        mixtures = "Mixtures of such networks"
    elif selection[0]["covariance"] == "network":
        mixtures = "Mixtures of linear Gaussian networks, whose shared arcs structural EM learned,"
    else:
        mixtures = f"Gaussian mixtures with {selection[0]['covariance']} covariance"
    scale = "standardised" if rules.linear else "transformed and standardised"
    source = " (made elsewhere)" if record.has_own_table(kind) else ""
    yield (
        f"{mixtures} were fitted to the {scale} ring descriptors{source} of "
        f"{count_of(values['modelled'], kind)}, for K = {_span(selection)}, with up to "
        f"{count_of(rules.restarts, 'start')} each (seed {rules.seed})."
    )
    if unsound := [row for row in selection if not row["eligible"]]:
        yield f"K = {_span(unsound)} gave a cluster too small to count."
    if values["k"] != values["bic_k"]:
        yield (
            f"BIC was least at K = {values['bic_k']} but did not settle there, so K = "
            f"{values['k']} was taken: the most with a gap between every two clusters, by "
            "Hartigan's dip test."
        )
    elif len(selection) > 1:
        yield f"BIC chose K = {values['k']}."
    if refits := values["k_refits"]:
        yield f"BIC's choice was tried again in {count_of(refits, 'refit')}, on 90% of the {kind}s."
    families = [row["covariance"] for row in record.rows(f"{kind}_clusters/families")]
    if rivals := [name for name in families if name != selection[0]["covariance"]]:
        yield f"In a short trial, {listed(rivals)} covariances had a worse BIC."
    if kind == "soma":
        yield from _stability(record.stability("soma"), rules.stability_resamples)


def _span(selection: Sequence[Row]) -> str:
    ks = [row["k"] for row in selection]
    is_range = len(ks) > 2 and ks[-1] - ks[0] == len(ks) - 1
    return f"{ks[0]} to {ks[-1]}" if is_range else listed(ks)


def _stability(rows: Sequence[Row], resamples: int) -> Iterator[str]:
    if len(rows) > 1 and any(row["jaccard"] is not None for row in rows):
        yield (
            f"A cluster's stability is its mean Jaccard index over up to {resamples:,} refits, "
            "each on 63% of the data."
        )


def _separation(record: RunRecord) -> Iterator[str]:
    if record.is_frozen("spine"):
        return
    pairs = record.rows("spine_analyses/overlap")
    if tested := sum(row["dip_p"] is not None for row in pairs):
        yield (
            f"A gap was sought in {tested:,} of {count_of(len(pairs), 'pair')} of clusters, by "
            "Hartigan's dip test along a discriminant fitted to the other half of the data, with "
            "Holm's correction."
        )
    resamples = record.parameters.spine_clusters.stability_resamples
    yield from _stability(record.stability("spine"), resamples)


def _rules(record: RunRecord) -> Iterator[str]:
    if (count := record.values["spine_rules"]["rules"]) and not record.is_frozen("spine"):
        yield (
            f"RIPPER learned {count_of(count, 'rule')} for the clusters, scored on the "
            f"{record.parameters.rules.held_out_share:.0%} of the data that it had not seen."
        )


def _tests(record: RunRecord, kind: str) -> Iterator[str]:
    rules = record.parameters.tests
    relabelling = f"up to {rules.permutations:,} random relabellings"
    tested = [row for row in record.rows(f"{kind}_tests/tests") if row["p_nested"] is not None]
    if tested:
        factors = listed(f"{row['factor']} (relabelling {row['relabelled']})" for row in tested)
        correction = ", with Holm's correction" if len(tested) > 1 else ""
        yield (
            f"The shares of the {kind} clusters were tested against {factors}, by {relabelling}"
            f"{correction} (α = {rules.alpha:g})."
        )
    ranks = record.rows(f"{kind}_tests/descriptor_tests")
    if named := {r["factor"]: 0 for r in ranks if r["p"] is not None and r["factor"] != "cluster"}:
        yield (
            f"Each soma descriptor was compared by {listed(named)}, in ranks or as an angle, by "
            f"{relabelling}, with Benjamini and Hochberg's correction."
        )


def _simulation(record: RunRecord, kind: str) -> Iterator[str]:
    values = record.values[f"simulated_{kind}s"]
    clusters = record.values[f"{kind}_clusters"]["k"] - len(values["refused_clusters"])
    yield (
        f"From {count_of(clusters, 'cluster')}, {count_of(values['shapes'], f'new {kind}')} were "
        f"drawn and lofted through their rings; {values['rejected_share']:.0%} of those draws "
        "were rejected as impossible."
    )
