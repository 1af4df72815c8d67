"""The results, in plain sentences: the groups first, then the clusters, then what was measured."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from neuromorph.errors import some_of
from neuromorph.quantity import LEAST_JACCARD
from neuromorph.report.effects import by_contrast, effect_of, is_significant, replicates_of
from neuromorph.report.record import Row, RunRecord
from neuromorph.report.wording import count_of, listed, p_clause, plain_name, plain_number
from neuromorph.verdict import STANDINGS, Outcome, Status

_KINDS = ("spine", "soma")
_MOST_CONTRASTS = 12
_SEPARATION = {
    "continuum": (
        "No gap was found between them, so they may be regions of one continuum. "
        "Do not report them as separate types."
    ),
    "separate": "They are separate: there is a gap between every two of them.",
    "mixed": "Only some are separate: they form {modes} groups with gaps between them.",
    "undetermined": "Whether they are separate cannot be told: some have too few spines to test.",
}
_BRIDGED = (
    "Some pairs have a gap between them, but other clusters bridge it, so they may be regions of "
    "one continuum. Do not report them as separate types."
)
_STANDINGS = {"review": "for review", "struck": "struck out"}
_ANALYSES = {
    "groups": "groups were not compared",
    "clusters": "clusters were not fitted",
}


@dataclass(frozen=True)
class Finding:
    """Sentences, and any ``points`` to list under them."""

    text: str
    points: Sequence[str] = ()


def findings_of(record: RunRecord) -> dict[str, list[Finding]]:
    """Sentences, under headings. A heading with none is left out."""
    sections = {
        "Groups": [
            *(finding for kind in _KINDS for finding in _on_groups(record, kind)),
            *map(Finding, _on_descriptors(record)),
        ],
        "Clusters": [Finding(text) for kind in _KINDS for text in _on_clusters(record, kind)],
        "What was measured": list(map(Finding, _on_items(record))),
        "Not done": list(map(Finding, _not_done(record))),
    }
    return {heading: sentences for heading, sentences in sections.items() if sentences}


def standings_in_words(items: Mapping[str, Outcome]) -> str:
    """Such as "33 ok, 2 accepted and 1 for review"."""
    return _counts_in_words(Counter(outcome.verdict.status for outcome in items.values()))


def _counts_in_words(counts: Mapping[Status, int]) -> str:
    present = (status for status in reversed(STANDINGS) if counts.get(status))
    return listed(f"{counts[status]:,} {_STANDINGS.get(status, status)}" for status in present)


def _on_groups(record: RunRecord, kind: str) -> Iterator[Finding]:
    contrasts = by_contrast(record.rows(f"{kind}_groups/comparisons"))
    positive_first = sorted(contrasts, key=lambda key: not any(map(is_significant, contrasts[key])))
    coverage = f"{100 * (1 - record.parameters.tests.alpha):g}% interval "
    for contrast in positive_first[:_MOST_CONTRASTS]:
        rows = contrasts[contrast]
        fullest = max(rows, key=lambda row: row["items"])
        basis = replicates_of(fullest)
        noun = "dendrite" if fullest["measure"] == "density" else kind
        if fullest["replicate"] != noun:
            basis += f", {count_of(fullest['items'], noun)}"
        opening = f"{kind.capitalize()}s by {contrast} ({basis})."
        caveats = {r["verdict"].partition("; ")[2]: 0 for r in rows if r["p_adjusted"] is not None}
        noted = [f"Note: {caveat}." for caveat in caveats if caveat]
        yield Finding(" ".join([opening, *noted]), list(_on_contrast(rows, fullest, coverage)))
    if rest := positive_first[_MOST_CONTRASTS:]:
        positive = sum(any(map(is_significant, contrasts[key])) for key in rest)
        yield Finding(
            f"The tables have {len(rest):,} more contrasts, {positive:,} with a difference."
        )


def _on_contrast(rows: Sequence[Row], fullest: Row, coverage: str) -> Iterator[str]:
    def told(row: Row) -> str:
        own = "" if replicates_of(row) == replicates_of(fullest) else f", on {replicates_of(row)}"
        effect = effect_of(row, coverage)
        return f"{plain_name(row['measure'])} {effect}, {p_clause(row['p_adjusted'])}{own}"

    tested = [row for row in rows if row["p_adjusted"] is not None]
    differing = [row for row in tested if is_significant(row)]
    others = [row for row in tested if not is_significant(row)]
    claim = "They differ in" if fullest["reference"] else "It is significant for"
    yield from (f"{claim} {told(row)}." for row in differing)
    if others:
        yield f"No difference was shown in {listed(plain_name(row['measure']) for row in others)}."
    if others and not differing:
        yield f"The smallest p is for {told(min(others, key=lambda row: row['p']))}."
    untested = defaultdict(list)
    for row in (row for row in rows if row["p_adjusted"] is None):
        untested[row["verdict"].partition(": ")[2]].append(plain_name(row["measure"]))
    for why, measures in untested.items():
        yield f"There is no test{f' of {listed(measures)}' if tested else ''}: {why}."


def _on_descriptors(record: RunRecord) -> Iterator[str]:
    by_factor = defaultdict(list)
    for row in descriptors_that_differ(record):
        by_factor[row["factor"]].append(row["descriptor"])
    for factor, names in by_factor.items():
        verb = "differs" if len(names) == 1 else "differ"
        yield (
            f"{count_of(len(names), 'soma descriptor')} {verb} by {factor}: {some_of(names, 6)}. "
            "The table under Groups gives the meaning, size and p of each."
        )


def descriptors_that_differ(record: RunRecord) -> list[Row]:
    """By a factor, largest effect first. A measure whose groups were compared has its p there."""
    compared = {(row["factor"], row["measure"]) for row in record.rows("soma_groups/comparisons")}
    rows = (
        row
        for row in record.rows("soma_tests/descriptor_tests")
        if is_significant(row) and row["factor"] != "cluster"
        if (row["factor"], row["descriptor"]) not in compared
    )
    return sorted(rows, key=lambda row: -row["effect_size"])


def _on_clusters(record: RunRecord, kind: str) -> Iterator[str]:
    if not (values := record.values.get(f"{kind}_clusters")):
        return
    yield " ".join(_on_k(record, kind, values))
    for test in record.rows(f"{kind}_tests/tests") if values["k"] > 1 else ():
        verdict, factor = test["verdict"], test["factor"]
        if verdict.startswith("not testable:"):
            why = verdict.partition(": ")[2]
            yield f"Whether {kind} clusters depend on {factor} cannot be tested: {why}."
        elif test["p_adjusted"] is not None:
            size = (
                f"Cramér's V = {test['cramers_v']:.2f}, {test['v_low']:.2f} to {test['v_high']:.2f}"
            )
            evidence = [size, p_clause(test["p_adjusted"]), *verdict.split("; ")[1:]]
            claim = "depend" if is_significant(test) else "were not shown to depend"
            yield f"{kind.capitalize()} clusters {claim} on {factor} ({'; '.join(evidence)})."


def _on_k(record: RunRecord, kind: str, values: Row) -> Iterator[str]:
    k, count = values["k"], values["modelled"]
    fitted = f"{values.get('frozen_on', count):,} {kind}s"
    clusters = count_of(k, "cluster")
    if len(record.rows(f"{kind}_clusters/selection")) == 1:
        yield f"The {fitted} modelled were put in {clusters}, the only number that was fitted."
    elif caveat := values.get("k_caveat"):
        yield (
            f"BIC chose {clusters} for the {fitted} modelled, but that number is not settled: "
            f"{caveat.partition('. ')[0]}. Do not report it as the number of types."
        )
    elif k == 1:
        yield f"The {fitted} modelled form one cluster: BIC supports no division."
    else:
        yield f"The {fitted} modelled form {clusters}."
    if values.get("bic_k", k) != k:
        yield f"That is the most with gaps between them; BIC's {values['bic_k']} is not settled."
    if values.get("same_k_share") is not None and not values.get("k_caveat"):
        yield f"{values['same_k_share']:.0%} of refits on resampled data chose the same number."
    if k > 1 and kind == "spine" and (separation := record.values.get("spine_analyses")):
        has_gap = any(pair["separate"] for pair in record.rows("spine_analyses/overlap"))
        is_bridged = has_gap and separation["verdict"] == "continuum"
        yield _BRIDGED if is_bridged else _SEPARATION[separation["verdict"]].format(**separation)
    stability = record.stability(kind) if k > 1 else ()
    tried = [row for row in stability if row["jaccard"] is not None]
    if weak := [row["cluster"] for row in tried if row["jaccard"] < LEAST_JACCARD]:
        named = f"Clusters {listed(weak)} are" if weak[1:] else f"Cluster {weak[0]} is"
        yield f"{named} unstable: refits on resampled data group those {kind}s otherwise."
    if record.is_frozen(kind):
        yield (
            f"The model is frozen: {count_of(count, kind)} are assigned to it, "
            f"and {values['poor_fits']:,} fit it poorly."
        )


def _on_items(record: RunRecord) -> Iterator[str]:
    if somas := record.items.get("soma_descriptors"):
        median = record.values["somas"].get("median_volume")
        size = (
            f" The median volume of those included is {plain_number(median)} µm³." if median else ""
        )
        yield f"Of {count_of(len(somas), 'neuron')}: {standings_in_words(somas)}.{size}"
    if "mean_rmse" in (agreement := record.values.get("soma_validation", {})):
        yield (
            f"The cuts lie {agreement['mean_rmse']:.2f} µm from the reference cuts on average, "
            f"and {agreement['worst_rmse']:.2f} µm at worst (RMSE)."
        )
    if searched := record.items.get("found_spines"):
        median = record.values.get("dendrite_descriptors", {}).get("median_density")
        density = (
            f" The median density of those included is {median:.2f} spines a µm." if median else ""
        )
        total = count_of(len(searched), "dendrite")
        yield f"Of {total} searched: {standings_in_words(searched)}.{density}"
    if measured := record.values.get("spine_descriptors"):
        yield f"Of {spines_in_words(measured, len(record.items['spine_descriptors']))}"
    if record.decisions:
        people = listed(sorted({row["who"] for row in record.decisions if row["who"]}))
        total = count_of(len(record.decisions), "decision")
        yield f"{total} applied{people and ', from ' + people}."
    if record.lapsed:
        yield (
            f"{count_of(len(record.lapsed), 'decision')} lapsed when a surface changed, and had no "
            f"effect: on {some_of(row['id'] for row in record.lapsed)}."
        )


def spines_in_words(values: Row, dendrites: int) -> str:
    """How many there are, and how they stand."""
    counts = {status: values.get(f"spines_{status}", 0) for status in STANDINGS}
    struck = counts.pop("struck")
    told = f"{count_of(values['spines'], 'spine')} on {count_of(dendrites, 'dendrite')}"
    told += f": {_counts_in_words(counts)}." if values["spines"] else "."
    return f"{told} {struck:,} more, being no spine, struck out." if struck else told


def _not_done(record: RunRecord) -> Iterator[str]:
    """Only of the kinds that the dataset has."""
    for kind in _KINDS:
        if not (f"{kind}_descriptors" in record.values or record.has_own_table(kind)):
            continue
        analyses = {f"{kind}_{name}": what for name, what in _ANALYSES.items()}
        if f"{kind}_clusters" in record.values:
            analyses |= {
                f"{kind}_tests": "clusters were not tested",
                f"simulated_{kind}s": "shapes were not simulated",
            }
        for asset, what in analyses.items():
            if why := record.not_run.get(asset):
                yield f"{kind.capitalize()} {what}: {why.removeprefix('descriptors.zarr: ')}."
        simulation = record.values.get(f"simulated_{kind}s", {})
        if refused := simulation.get("refused_clusters"):
            plural = "s" if refused[1:] else ""
            yield f"No {kind}s could be simulated from cluster{plural} {listed(refused)}."
