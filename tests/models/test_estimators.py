import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import make_blobs
from sklearn.mixture import GaussianMixture
from sklearn.utils.estimator_checks import parametrize_with_checks

from neuromorph import Mixture, NeuromorphError, Ripper
from neuromorph.models.covariances import Graph, descendants
from neuromorph.models.rules import in_words
from neuromorph.models.scaling import Scaling
from neuromorph.models.structure import hill_climb, network_score
from neuromorph.models.threshold import two_gaussian_threshold
from neuromorph.quantity import ANGLE, FRACTION, SIZE, Domain

BLOBS = make_blobs(600, 5, centers=3, cluster_std=[1, 2, 3], random_state=1)[0]
COMPLETE = np.triu(np.ones((5, 5), bool), 1)
seeds = st.integers(0, 10_000)


@parametrize_with_checks([Mixture(covariance="diagonal"), Ripper()])
def test_they_are_scikit_learn_estimators(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("full", "full"),
        (COMPLETE, "full"),
        ("tied", "tied"),
        ("diagonal", "diag"),
        ("spherical", "spherical"),
    ],
)
def test_the_likelihood_is_scikit_learns(ours, theirs):
    mixture = Mixture(3, ours, tol=1e-9).fit(BLOBS)
    reference = GaussianMixture(3, covariance_type=theirs, tol=1e-9, random_state=0).fit(BLOBS)
    assert mixture.score(BLOBS) == pytest.approx(reference.score(BLOBS), rel=1e-8)
    assert mixture.bic(BLOBS) == pytest.approx(reference.bic(BLOBS), rel=1e-8)


def test_a_search_on_a_sample_ends_as_well_as_one_on_every_row(monkeypatch):
    whole = Mixture(3).fit(BLOBS).score(BLOBS)
    monkeypatch.setattr("neuromorph.models.search.SEARCH_ROWS", 150)
    assert Mixture(3).fit(BLOBS).score(BLOBS) == pytest.approx(whole, abs=1e-3)


def test_bic_finds_the_planted_number():
    assert Mixture(range(1, 7), restarts=4).fit(BLOBS).n_components_ == 3


@given(seeds)
def test_the_likelihood_never_falls(seed):
    rows = np.random.default_rng(seed).gamma(2, size=(80, 3))
    scores = [Mixture(2, max_iter=steps, tol=0).fit(rows).score(rows) for steps in (1, 2, 4, 8)]
    assert np.diff(scores).min() > -1e-6


def test_a_chain_makes_its_ends_independent_given_its_middle():
    covariance = np.cov(BLOBS[:, :3].T)
    [projected] = Graph(np.eye(3, k=1, dtype=bool)).project(covariance[None], np.ones(1))
    assert np.linalg.inv(projected)[0, 2] == pytest.approx(0, abs=1e-12)
    assert projected[:2, :2] == pytest.approx(covariance[:2, :2])
    with pytest.raises(NeuromorphError, match="cycle"):
        Graph(COMPLETE | COMPLETE.T)


@given(seeds)
def test_hill_climbing_ends_where_no_one_arc_helps(seed):
    rng = np.random.default_rng(seed)
    rows = rng.normal(size=(60, 6)) @ (
        np.eye(6) + rng.normal(size=(6, 6)) * (rng.random((6, 6)) < 0.3)
    )
    arcs = np.zeros((6, 6), bool)
    arcs[:4] = hill_climb(np.cov(rows.T)[None], 60, 4)[0]
    assert not descendants(arcs).diagonal().any()
    for arc in np.ndindex(4, 6):
        other = arcs.copy()
        other[arc] ^= True
        if not descendants(other).diagonal().any():
            assert network_score(rows, other) <= network_score(rows, arcs) + 1e-4


@given(seeds)
def test_scaling_is_undone_and_draws_stay_in_range(seed):
    rng = np.random.default_rng(seed)
    across_the_wrap = np.angle(np.exp(1j * rng.normal(np.pi, 0.2, 50)))
    values = np.column_stack(
        [[0, *rng.gamma(1, size=49)], [1, *rng.random(49)], across_the_wrap, rng.normal(size=50)]
    )
    scaling = Scaling.fit(values, [SIZE, FRACTION, ANGLE, Domain()])
    assert scaling.backward(scaling.forward(values)) == pytest.approx(values, abs=1e-9)
    assert scaling.deviation[2] < 0.3
    drawn = scaling.backward(rng.normal(0, 5, (200, 4)))
    assert drawn[:, :2].min() >= 0 and drawn[:, 1].max() <= 1


def test_two_equal_gaussians_part_halfway():
    values = np.random.default_rng(0).normal([2, 8], 1, (5000, 2)).ravel()
    assert two_gaussian_threshold(values) == pytest.approx(5, abs=0.1)


def test_a_planted_rule_is_found():
    rows = np.random.default_rng(0).integers(0, 4, (2000, 4)).astype(float)
    wanted = (rows[:, 1] > 1) & (rows[:, 3] <= 0)
    [rule] = Ripper().fit(rows, wanted).rules_
    assert set(in_words(rule, "abcd").split(" and ")) == {"b > 1", "d <= 0"}
