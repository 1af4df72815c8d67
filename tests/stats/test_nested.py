import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from scipy.stats import kruskal

from neuromorph import compare_clusters
from neuromorph.parameters import StatisticsParameters
from neuromorph.quantity import ANGLE, Quantity
from neuromorph.stats.differences import compare_ranks, summarise
from neuromorph.stats.factors import Factor, find_factors
from neuromorph.stats.nesting import Nesting

QUICK = StatisticsParameters(permutations=199)
FACTORS = ("age", "compartment", "distance_to_soma")


def cohort(seed, effect_of=None):
    """Individuals and dendrites differ, and each dendrite has a trend of its own along its
    length.
    """
    rng = np.random.default_rng(seed)
    dendrites = np.repeat(np.arange(48), rng.integers(10, 50, 48))
    individuals, along = dendrites // 4, rng.random(len(dendrites))
    columns = {
        "age": individuals % 2,
        "compartment": dendrites % 2,
        "distance_to_soma": 200 * along,
    }
    logits = rng.normal(0, 0.4, (12, 3))[individuals] + rng.normal(0, 0.4, (48, 3))[dendrites]
    logits += rng.normal(0, 0.8, (48, 3))[dendrites] * (along[:, None] - 0.5)
    if effect_of:
        logits[:, 0] += 2 * columns[effect_of] / columns[effect_of].max()
    clusters = (softmax(logits, axis=1).cumsum(axis=1) < rng.random((len(logits), 1))).sum(axis=1)
    return clusters, {"dendrite": dendrites, "individual": individuals, **columns}


def by_factor(clusters, metadata):
    return {test.factor: test for test in compare_clusters(clusters, metadata, QUICK).factors}


@pytest.mark.slow
def test_nested_tests_hold_their_level_where_pooled_ones_do_not(monkeypatch):
    monkeypatch.setattr("neuromorph.stats.association._BOOTSTRAPS", 2)
    monkeypatch.setattr("gc.collect", lambda: 0)  # statsmodels calls it for each correction.
    found = [by_factor(*cohort(seed)) for seed in range(600)]
    for factor in FACTORS:
        assert np.mean([tests[factor].p_nested <= 0.05 for tests in found]) <= 0.07
    assert np.mean([tests["age"].p_pooled <= 0.05 for tests in found]) > 0.4


@pytest.mark.parametrize("factor", FACTORS)
def test_a_planted_effect_is_found(factor):
    test = by_factor(*cohort(1, factor))[factor]
    assert test.verdict == "significant" and 0 < test.v_low < test.cramers_v < test.v_high


def test_the_verdict_owns_up_to_what_it_cannot_know():
    clusters, metadata = cohort(0, "compartment")
    assert (
        "independence was assumed"
        in by_factor(clusters, {"side": metadata["compartment"]})["side"].verdict
    )
    four = metadata["individual"] < 4
    verdict = by_factor(clusters[four], {name: column[four] for name, column in metadata.items()})[
        "age"
    ].verdict
    assert verdict == "not testable: with 4 individuals, no result can reach p ≤ 0.05"


def test_a_factor_that_cannot_be_tested_costs_the_others_nothing():
    clusters, metadata = cohort(0, "compartment")
    four = metadata["individual"] < 4
    names = ("individual", "dendrite", "age", "compartment")
    tests = by_factor(clusters[four], {name: metadata[name][four] for name in names})
    assert np.isnan(tests["age"].p_nested)
    assert tests["compartment"].p_adjusted == pytest.approx(tests["compartment"].p_nested)


def mixed_cohort(seed, design, effect=0.0):
    """A factor that varies both within and between units, which themselves differ."""
    rng = np.random.default_rng(seed)
    dendrites = np.repeat(np.arange(48), rng.integers(10, 50, 48))
    if design == "a few long dendrites":
        dendrites = np.repeat(np.arange(48), np.where(np.arange(48) % 8, 20, 150))
    individuals, chance = dendrites // 4, rng.random(len(dendrites))
    treated = {
        "a stray spine": (dendrites % 2 == 1) ^ (np.arange(len(dendrites)) == 0),
        "a stray dendrite": (individuals % 2 == 1) ^ (dendrites == 0),
        "a third of the dendrites": np.where(dendrites % 3, dendrites % 3 == 1, chance < 0.5),
        "a few long dendrites": dendrites % 8 == 0,
        "three dendrites": np.where(dendrites > 2, dendrites % 2, chance < 0.5),
        "every level": chance < rng.beta(0.5, 0.5, 48)[dendrites] * (0.4 + 0.6 * (individuals % 2)),
    }[design]
    logits = rng.normal(0, 0.4, (12, 3))[individuals] + rng.normal(0, 0.4, (48, 3))[dendrites]
    logits += rng.normal(0, 0.3, (48, 3))[dendrites] * (treated[:, None] - 0.5)
    logits[:, 0] += effect * treated
    clusters = (softmax(logits, axis=1).cumsum(axis=1) < rng.random((len(logits), 1))).sum(axis=1)
    return clusters, {"dendrite": dendrites, "individual": individuals, "dose": treated * 1}


@pytest.mark.parametrize(
    ("design", "effect"),
    [
        ("a stray spine", 1.0),
        ("a stray dendrite", 2.0),
        ("a third of the dendrites", 1.0),
        ("a few long dendrites", 2.0),
        ("three dendrites", 1.5),
        ("every level", 1.0),
    ],
)
def test_mixed_designs_hold_their_level_and_keep_their_power(monkeypatch, design, effect):
    monkeypatch.setattr("neuromorph.stats.association._BOOTSTRAPS", 2)
    monkeypatch.setattr("gc.collect", lambda: 0)

    def rejected(effect, seeds):
        tests = [by_factor(*mixed_cohort(seed, design, effect))["dose"] for seed in range(seeds)]
        assert not any(test.left_out for test in tests)
        return np.mean([test.p_nested <= 0.05 for test in tests])

    assert rejected(0, 500) <= 0.07 and rejected(effect, 60) >= 0.9


def test_one_mislabelled_spine_changes_no_published_verdict(data):
    folder = data / "human_spine_table"
    metadata = pd.read_csv(folder / "metadata.csv", index_col="id")
    clusters = pd.read_csv(folder / "published_assignments.csv", index_col="id").cluster[
        metadata.index
    ]
    near = StatisticsParameters(max_distance=250)
    before = compare_clusters(clusters, metadata, near)
    first = metadata.index[0]
    for column in ("compartment", "age"):
        [metadata.loc[first, column]] = set(metadata[column]) - {metadata.loc[first, column]}
    after = compare_clusters(clusters, metadata, near)
    tests = {test.factor: test for test in after.factors}
    assert [t.verdict for t in after.factors] == [t.verdict for t in before.factors]
    compartment, distance = tests["compartment"], tests["distance_to_soma"]
    assert (compartment.p_nested, compartment.items, compartment.units) == (0.0003, 7297, 76)
    far = metadata.index[metadata.distance_to_soma > 250]
    assert distance.left_out == len(far) > 0
    assert any(f"{len(far):,} items" in note and str(far[0]) in note for note in after.notes)


def test_levels_that_differ_in_case_or_spacing_are_one():
    factor = Factor.of("area", ["layer 2", "Layer  2", "layer\u00a02", "layer2", "layer 2", "l 3"])
    assert factor.levels == ["l 3", "layer 2"] and list(factor.codes) == [1, 1, 1, 1, 1, 0]


def test_levels_keep_their_digits_and_bins_their_limit():
    columns = {"day": np.array([20240111.0, 20240112]), "distance_to_soma": np.array([110.0, 130])}
    day, distance = find_factors(columns, StatisticsParameters(max_distance=120))[0]
    assert day.levels == ["20240111", "20240112"] and list(distance.codes) == [2, -1]


def test_ranks_and_angles():
    rng, groups = np.random.default_rng(0), np.arange(60) % 2
    columns = {
        "size": rng.normal(groups, 1),
        "turn": np.angle(np.exp(1j * rng.normal(np.pi * groups, 0.3))),
    }
    kinds = {"size": Quantity("µm", ""), "turn": Quantity("rad", "", domain=ANGLE)}
    size, turn = compare_ranks(columns, kinds, Factor.of("group", groups), Nesting(), QUICK)
    assert size.effect_size == pytest.approx(
        kruskal(*columns["size"].reshape(-1, 2).T).statistic / 59
    )
    assert turn.effect_size > 0.85 and turn.verdict == "significant"
    summary = summarise(columns["turn"][groups == 1], ANGLE)
    assert (abs(summary["mean"]), summary["sd"]) == pytest.approx((np.pi, 0.3), abs=0.12)
