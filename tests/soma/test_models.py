import numpy as np
import pandas as pd
import pytest
from igl.predicates import find_self_intersections
from sklearn.metrics import adjusted_rand_score

import neuromorph as nm
from neuromorph.geometry.topology import is_closed
from neuromorph.models.structure import hill_climb, network_score
from neuromorph.soma.network import soma_cohort, stacked_pairs

VARIABLES = ["height", "phi", "theta", "r_h", "e", "PCA_phi", "PCA_theta", "w", "b_0", "b_1", "b_2"]
PLANTED = dict(zip(VARIABLES, np.roll(VARIABLES, 3).tolist(), strict=True))  # Each one's parent.


def planted_table(count, clusters, seed):
    rng = np.random.default_rng(seed)
    labels, means = rng.integers(clusters, size=count), rng.normal(0, 1.5, (clusters, 11))
    table, before = {}, dict(zip(VARIABLES, rng.normal(size=(11, count)), strict=True))
    for section in range(1, 8):
        before = {
            name: 0.7 * before[PLANTED[name]] + rng.normal(0, 0.7, count) for name in VARIABLES
        }
        table |= {
            f"{name}{section}": before[name] + means[labels, i] for i, name in enumerate(VARIABLES)
        }
    return pd.DataFrame(table), labels


@pytest.fixture(scope="module")
def published(data):
    return pd.read_csv(data / "human_soma_table/descriptors.csv", index_col=0)


@pytest.mark.parametrize(("count", "clusters"), [(500, 1), (500, 3), (40, 1)])
def test_planted_arcs_and_clusters_are_recovered(count, clusters):
    table, labels = planted_table(count, clusters, seed=clusters)
    network = nm.learn_soma_network(table)
    found = {(arc.source, arc.target) for arc in network if arc.kept}
    hits = len(found & {(parent, f"{name}_next") for name, parent in PLANTED.items()})
    assert hits >= 0.9 * len(found) and hits >= 0.9 * len(PLANTED)
    clustering = nm.cluster_somas(table, network)
    assert clustering.model.k == clusters
    assert adjusted_rand_score(labels, clustering.assignments()[0]) >= 0.9


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda table: table[:6], "too few somas.*there are 6"),
        (lambda table: table.assign(e3=0.5), "constant columns.*e3"),
        (
            lambda table: table.assign(w2=table.w2.where(table.index != 7)),
            "missing values: w2 of 7",
        ),
        (lambda table: table.drop(columns="phi4"), "no column phi4"),
    ],
)
def test_an_unfit_table_is_refused_by_name(spoil, message):
    with pytest.raises(nm.NeuromorphError, match=message):
        nm.cluster_somas(spoil(planted_table(40, 1, 0)[0]))


def test_hill_climbing_scores_as_well_as_bnlearn(data, published):
    names, rows, _ = stacked_pairs(soma_cohort(published, None, 1))
    theirs = np.zeros((11, 22), bool)
    for source, target in pd.read_csv(data / "human_soma_table/bnlearn_arcs.csv").values:
        theirs[names.index(source), names.index(target)] = True
    [ours] = hill_climb(np.cov(rows.T)[None], len(rows), 11)
    assert network_score(rows, ours) >= network_score(rows, theirs) - 1e-9


def test_row_bootstraps_find_the_surest_published_arcs(published):
    network = nm.learn_soma_network(published, nm.Parameters(soma_network={"resample": "rows"}))
    surest = {"height": "r_h", "r_h": "r_h b_0 b_1", "e": "e", "PCA_theta": "PCA_theta", "w": "w"}
    surest |= {"b_0": "r_h b_0", "b_1": "r_h b_1"}
    expected = {
        (source, f"{name}_next") for source, names in surest.items() for name in names.split()
    }
    assert expected <= {(arc.source, arc.target) for arc in network if arc.kept}


@pytest.mark.slow
def test_simulated_somas_are_sound_and_like_the_real(published, tmp_path):
    clustering = nm.cluster_somas(published)
    nm.save_model(clustering.model, tmp_path)
    model = nm.load_model(tmp_path)
    assert np.array_equal(model.assign(published)[1], clustering.assignments()[1])
    meshes = [shape.mesh for shape in nm.simulate(model, 1000)]
    for mesh in meshes:
        assert is_closed(mesh.faces)
        assert not find_self_intersections(np.array(mesh.vertices), np.array(mesh.faces))[0]
        folds = np.degrees(mesh.face_adjacency_angles)
        assert folds.max() < 46 and folds[~mesh.face_adjacency_convex].max(initial=0) < 21
    real, simulated = (
        pd.DataFrame(map(nm.global_descriptors, each))[["volume", "area", "feret_diameter"]]
        for each in ([nm.rebuild_soma(row) for _, row in published.iterrows()], meshes[:400])
    )
    assert list(simulated.median()) == pytest.approx(list(real.median()), rel=0.1)
    assert list(simulated.std()) == pytest.approx(list(real.std()), rel=0.25)
