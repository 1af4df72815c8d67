import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import kruskal

from neuromorph import compare_clusters
from neuromorph.parameters import StatisticsParameters
from neuromorph.quantity import ANGLE, Quantity
from neuromorph.stats.differences import compare_groups, summarise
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
    size, turn = compare_groups(columns, kinds, Factor.of("group", groups), Nesting(), QUICK)
    assert size.effect_size == pytest.approx(
        kruskal(*columns["size"].reshape(-1, 2).T).statistic / 59
    )
    assert turn.effect_size > 0.85 and turn.verdict == "significant"
    summary = summarise(columns["turn"][groups == 1], ANGLE)
    assert (abs(summary["mean"]), summary["sd"]) == pytest.approx((np.pi, 0.3), abs=0.12)
