import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import neuromorph as nm
from neuromorph.models.covariances import FAMILIES
from neuromorph.spine.columns import PUBLISHED_COLUMNS
from neuromorph.spine.explain import mean_f1

QUICK = nm.Parameters(
    spine_clusters={"max_k": 4, "restarts": 1, "linear": True, "stability_resamples": 4}
)


@pytest.fixture(scope="module")
def published(data):
    names = ("descriptors", "metadata", "published_assignments")
    tables = [pd.read_csv(data / f"human_spine_table/{name}.csv", index_col=0) for name in names]
    return tables[0], tables[1].loc[tables[0].index], tables[2].cluster[tables[0].index].to_numpy()


def table_of(values):
    return pd.DataFrame(values, columns=list(PUBLISHED_COLUMNS))


def test_one_skewed_cloud_is_a_continuum():
    rng = np.random.default_rng(0)
    table = table_of(np.exp(0.6 * rng.normal(size=(2500, 1)) + 0.3 * rng.normal(size=(2500, 54))))
    clustering = nm.cluster_spines(table, QUICK)
    assert clustering.model.k > 1
    assert (
        nm.analyse_separation(table, clustering.assignments()[0], None, QUICK).verdict
        == "continuum"
    )


def test_planted_clusters_are_separate_stable_and_numbered_by_volume():
    rng = np.random.default_rng(0)
    labels, centres = rng.integers(3, size=900), rng.normal(0, 1, (3, 54))
    centres[:, list(PUBLISHED_COLUMNS).index("V")] = [1, 3, 5]
    table = table_of(centres[labels] + rng.normal(size=(900, 54)))
    clustering = nm.cluster_spines(table, QUICK)
    assert (
        clustering.model.covariance == "diagonal"
    )  # Standardising gives each column its own scale.
    assert np.mean(clustering.assignments()[0] == labels + 1) > 0.99 and not clustering.caveat
    found = nm.analyse_separation(
        table, clustering.assignments()[0], None, QUICK, model=clustering.model
    )
    assert found.verdict == "separate" and found.jaccard.min() > 0.9
    distances = [
        np.linalg.norm(found.places[pair.first] - found.places[pair.second]) for pair in found.pairs
    ]
    assert distances == pytest.approx([pair.bhattacharyya for pair in found.pairs])


def test_skewed_types_are_not_cut_up_by_the_components_that_trace_them():
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=1500)
    skewed = np.exp(0.6 * rng.normal(size=(1500, 1)) + 0.3 * rng.normal(size=(1500, 54)))
    table = table_of(rng.normal(0, 20, (3, 54))[labels] + skewed)
    settings = {"max_k": 5, "restarts": 1, "linear": True}
    clustering = nm.cluster_spines(table, nm.Parameters(spine_clusters=settings))
    assert clustering.choice.bic_k > 3 and clustering.model.k == 3
    assert adjusted_rand_score(labels, clustering.assignments()[0]) == 1


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1, 2])
def test_the_search_beats_mclust(published, seed):
    settings = {"linear": True, "covariance": "full", "seed": seed, "k_refits": 0}
    parameters = nm.Parameters(spine_clusters=settings)
    assert (
        min(row["bic"] for row in nm.cluster_spines(published[0], parameters).selection) <= 278_222
    )


def test_the_published_tests(published):
    found = nm.compare_clusters(published[2], published[1])
    tests = {test.factor: test for test in found.factors}
    pooled = {
        "compartment": 3.806e-34,
        "age": 3.726e-6,
        "age:compartment": 4.118e-36,
        "distance_to_soma": 8.008e-23,
    }
    assert {name: test.p_pooled for name, test in tests.items()} == pytest.approx(
        pooled, rel=5e-4, abs=0
    )
    for factor, expected in (
        ("compartment", [6.735e-24, 0.2199, 6.990e-4, 0.1236, 8.656e-10, 5.192e-4]),
        ("age", [0.2758, 2.105e-3, 0.1424, 0.01302, 0.1856, 4.511e-4]),
    ):
        ours = [test.p_pooled for test in found.clusters if test.factor == factor]
        assert ours == pytest.approx(expected, rel=5e-4, abs=0)
    assert tests["compartment"].verdict == "significant"
    assert tests["age"].verdict == "not testable: there is one individual for each age"


def test_few_rules_describe_the_published_clusters(published):
    rules = nm.explain_clusters(published[0], published[2], list(published[1].dendrite))
    assert len(rules) <= 40 and mean_f1(rules, 6) >= 0.68


@pytest.fixture(scope="module")
def as_published(published):
    parameters = nm.Parameters(spine_clusters={"linear": True, "min_k": 2})
    return nm.cluster_spines(published[0], parameters)


def test_networks_fit_the_published_table_far_better(as_published):
    assert as_published.model.covariance == "network"
    assert min(row["bic"] for row in as_published.selection) <= 210_000
    assert "the largest tried" in as_published.caveat


def test_on_few_spines_networks_find_clusters_and_predict_best(published):
    few = published[0].sample(300, random_state=1)
    rest = published[0].drop(few.index)

    def fitted(covariance):
        settings = {"covariance": covariance, "max_k": 6, "k_refits": 0}
        return nm.cluster_spines(few, nm.Parameters(spine_clusters=settings)).model

    def foresight(model):
        return model.mixture().expect(model.scaling.forward(rest[model.columns]))[1].mean()

    network = fitted("best")
    assert network.covariance == "network" and network.k > 1
    assert all(foresight(network) > foresight(fitted(family)) for family in FAMILIES)
    assert network.fits_poorly(rest).mean() < 0.04
    assert network.fits_poorly(rest.assign(V=rest.V * 3)).mean() > 0.95


@pytest.mark.slow
def test_simulated_spines_are_like_their_cluster(published):
    table, draws, shapes = published[0], 0, 0
    clustering = nm.cluster_spines(table)
    for cluster, real in table.groupby(clustering.assignments()[0]):
        drawn = list(nm.simulate(clustering.model, 300, cluster=cluster))
        found = pd.DataFrame(
            nm.measure_spine(s.mesh, insertion_point=[0, 0, 0]).descriptors for s in drawn
        )
        lengths = real.filter(regex="^h_").sum(axis=1)
        assert found.volume.median() == pytest.approx(real.V.median(), rel=0.07)
        assert found.length.median() == pytest.approx(lengths.median(), rel=0.07)
        draws, shapes = draws + sum(s.rejected + 1 for s in drawn), shapes + len(drawn)
    assert shapes / draws >= 0.7


def test_a_simulated_spine_is_what_its_descriptors_say(published):
    settings = {"min_k": 2, "max_k": 2, "restarts": 1}
    model = nm.cluster_spines(published[0][::8], nm.Parameters(spine_clusters=settings)).model
    for shape in nm.simulate(model, 20):
        assert shape.mesh.volume == pytest.approx(shape.descriptors["V"])
        assert nm.rebuild_spine(shape.descriptors).vertices == pytest.approx(shape.mesh.vertices)


def test_a_cluster_of_blades_is_not_simulated_and_costs_no_other(published, tmp_path):
    table = published[0][::8].copy()
    table.loc[table.index[::2], table.filter(regex="^(B_R_|V)").columns] /= 50
    settings = {"min_k": 2, "max_k": 2, "restarts": 1, "stability_resamples": 0}
    nm.init_dataset(tmp_path, nm.Parameters(spine_clusters=settings), versioned=False)
    table.to_csv(tmp_path / "data/raw/spine_descriptors.csv")
    report = nm.run_dataset(tmp_path)
    assert any(note.startswith("cluster 1 is not simulated") for note in report.notes)
    drawn = pd.read_csv(tmp_path / "data/derived/simulated_spines/simulated.csv")
    assert set(drawn.cluster) == {2} and not report.failed


def distant_clusters(sizes):
    rng = np.random.default_rng(0)
    labels = np.repeat(np.arange(len(sizes)), sizes)
    centres = rng.uniform(0.2, 0.8, (len(sizes), len(PUBLISHED_COLUMNS)))
    values = rng.normal(centres[labels], 0.01)
    return pd.DataFrame(values, columns=list(PUBLISHED_COLUMNS)), labels


@pytest.mark.parametrize(
    ("sizes", "verdict", "modes"),
    [
        ([200] * 3, "separate", 3),
        ([200] * 3 + [7], "undetermined", 3),
        ([2000, 24], "undetermined", 1),
    ],
)
def test_a_gap_that_cannot_be_tested_is_not_taken_for_none(sizes, verdict, modes):
    quick = nm.Parameters(spine_clusters={"stability_resamples": 1})
    found = nm.analyse_separation(*distant_clusters(sizes), parameters=quick)
    assert (found.verdict, found.modes) == (verdict, modes)


def test_a_kept_k_changes_no_other_fit():
    table, _ = distant_clusters([100] * 4)
    plain, kept = (
        nm.cluster_spines(table, nm.Parameters(spine_clusters={"max_k": 3, "keep_k": keep}))
        for keep in ([], [4])
    )
    assert kept.model.k == plain.model.k == 3 and kept.selection[:3] == plain.selection
    assert len(set(kept.assignments(4)[0])) == 4
