import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

import neuromorph as nm
from neuromorph.models.structure import descendants, shared_arcs


def planted_networks(k, rows, seed, dimension=15):
    """A tree, so that its skeleton can be told. Clusters differ in slopes as well as means."""
    rng = np.random.default_rng(seed)
    labels, arcs = rng.integers(k, size=rows), np.zeros((dimension, dimension), bool)
    values = rng.normal(size=(rows, dimension))
    for node in range(1, dimension):
        arcs[parent := rng.integers(node), node] = True
        slopes = rng.uniform(0.6, 1.2, k) * rng.choice([-1, 1], k)
        values[:, node] += slopes[labels] * values[:, parent]
    return values + rng.normal(0, 1.5, (k, dimension))[labels], labels, arcs


@pytest.mark.parametrize(("k", "seed"), [(1, 0), (1, 1), (3, 2), (4, 3)])
def test_structural_em_recovers_planted_clusters_and_arcs(k, seed):
    values, labels, arcs = planted_networks(k, 1500, seed)
    mixture = nm.Mixture(range(1, 6), "network", restarts=4).fit(values)
    assert mixture.n_components_ == k
    assert adjusted_rand_score(labels, mixture.predict(values)) > 0.98
    found, planted = mixture.arcs_ | mixture.arcs_.T, arcs | arcs.T
    assert found[planted].all() and found[~planted].sum() / 2 <= 3


def test_one_dense_gaussian_is_one_cluster():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(600, 20)) @ rng.normal(size=(20, 20))
    assert nm.Mixture(range(1, 5), "network", restarts=4).fit(values).n_components_ == 1


@pytest.mark.parametrize("seed", range(5))
def test_shared_arcs_have_no_cycle_and_no_more_parents_than_allowed(seed):
    factors = np.random.default_rng(seed).normal(size=(3, 12, 14))
    empty = np.zeros((12, 12), bool)
    arcs = shared_arcs(factors @ factors.mT, np.array([50.0, 200, 900]), empty, 4)
    assert arcs.sum(axis=0).max() == 4 and not descendants(arcs).diagonal().any()
    again = shared_arcs(factors @ factors.mT, np.array([50.0, 200, 900]), arcs, 4)
    assert np.array_equal(again, arcs)
