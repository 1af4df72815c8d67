import numpy as np
import pandas as pd
import pytest
from scipy import stats

import neuromorph as nm
from neuromorph.stats.mixed import NestedModel
from neuromorph.stats.nesting import codes_of
from tests.stats.studies import study


def compared(table, measures=("length",), **groups):
    found = nm.compare_groups(
        table[[*measures]], table.drop(columns=[*measures]), nm.Parameters(groups=groups)
    )
    return pd.DataFrame(map(vars, found.comparisons))


def test_estimates_are_those_of_lmertest():
    """lmerTest 3.2.1: lmer(log(length) ~ genotype + (1 | individual / cell / dendrite))."""
    uneven, even = study(1, (4, 5), 1.3), study(2, (3, 3), 1.3, balanced=True)
    assert np.log(compared(uneven).estimate[0]) == pytest.approx(0.2703032845, abs=1e-4)
    levels = uneven.dendrite, uneven.individual + uneven.cell, uneven.individual
    design = np.column_stack([np.ones(len(uneven)), uneven.genotype == "ko"])
    fit = NestedModel(design, [codes_of(list(level)) for level in levels]).fit(
        np.log(uneven.length.to_numpy())
    )
    assert fit.deviations == pytest.approx([0.09776737, 0, 0.07794414, 0.40023397], abs=1e-3)
    [row] = compared(even).itertuples()
    assert (np.log(row.estimate), row.df, row.p) == pytest.approx(
        (0.226667482, 4, 0.078534293), rel=1e-3
    )


def test_a_paired_design_is_the_paired_t_test_on_the_animals():
    table = study(3, (2, 3), 1.2, balanced=True, paired=True)
    means = np.log(table.length).groupby([table.individual, table.genotype]).mean().unstack()
    known, [row] = stats.ttest_rel(means.ko, means.wt), compared(table).itertuples()
    assert row.paired and row.p == pytest.approx(known.pvalue, rel=1e-4)
    assert np.log([row.low, row.high]) == pytest.approx(known.confidence_interval(), rel=1e-4)


def test_level_and_coverage():
    """Over unbalanced, skewed and paired studies with 3 to 8 animals a group."""
    rng, rows = np.random.default_rng(0), []
    for seed in range(600):
        table = study(seed, rng.integers(3, 9, 2), skewed=seed % 2, paired=seed % 3 == 0)
        rows.append(compared(table.drop(columns="cell")))
    found = pd.concat(rows)
    assert (found.p < 0.05).mean() <= 0.07
    assert 0.93 <= ((found.low < 1) & (found.high > 1)).mean() <= 0.97


def test_four_animals_a_group_find_an_effect_of_40_percent():
    found = pd.concat(
        compared(study(seed, (4, 4), 1.4).drop(columns="cell")) for seed in range(200)
    )
    assert (found.verdict == "significant").mean() >= 0.95


@pytest.mark.parametrize("animals", [(1, 1), (1, 4)])
def test_one_animal_is_no_group(animals):
    [row] = compared(study(0, animals, 2).rename(columns={"individual": "Mouse"})).itertuples()
    assert (
        "genotype cannot be told from the animal" in row.verdict
        and np.isnan([row.p, row.low]).all()
    )


def test_levels_slopes_interactions_and_free_text():
    table = study(4, (8, 8), size=3)
    number, rng = table.individual.str[1:].astype(int), np.random.default_rng(0)
    table = table.assign(
        dose=np.array(["low", "high", "none", "none"])[number % 4],
        depth=rng.uniform(0, 100, len(table)),
    )
    table = table.assign(
        sex=np.where(number % 8 < 4, "f", "m"), comment=rng.choice(["odd", "fine"], len(table))
    )
    table.length *= 1.01**table.depth * np.where(
        (table.genotype == "ko") & (table.sex == "m"), 2, 1
    )
    found = compared(
        table, reference={"Dose": "None"}, interactions=[("genotype", "sex")]
    ).set_index(["factor", "level"])
    planted = {
        ("depth", "per unit"): 1.01,
        ("genotype:sex", "ko:m"): 2,
        ("genotype where sex is f", "ko"): 1,
        ("genotype where sex is m", "ko"): 2,
    }
    assert all(found.low[key] < ratio < found.high[key] for key, ratio in planted.items())
    assert found.high["genotype:sex", "ko:m"] < 3 and found.high["depth", "per unit"] < 1.011
    crossed = found.loc["genotype:sex", "ko:m"]
    assert (crossed.reference, crossed.replicates, crossed["items"]) == ("", 16, len(table))
    assert crossed.contrast == (
        "the change in the effect of genotype (ko against wt) as sex goes from f to m"
    )
    assert list(found.reference["dose"]) == ["none"] * 2 and "comment" not in found.index
    with pytest.raises(nm.NeuromorphError, match="no column diet"):
        compared(table, factors=["diet"])


def test_an_interaction_has_no_ratio_if_any_of_its_four_groups_is_all_zero():
    table = study(4, (4, 4), size=1)
    table["sex"] = np.where(table.individual.str[1:].astype(int) % 2, "f", "m")
    table.length *= (table.genotype != "ko") | (table.sex != "f")
    found = compared(table, interactions=[("genotype", "sex")]).set_index("factor")
    assert found.verdict["genotype:sex"] == "not testable: one group has only zeros"


@pytest.mark.parametrize(
    ("control", "other"),
    [
        ("wild-type littermate", "Shank3 knock-out"),
        ("WT", "APP x WT"),
        ("wt/wt", "ko/wt"),
        ("Controls", "AD"),
        ("naive", "pre-treated"),
        ("Mock", "WT-TDP43"),
        ("healthy", "poor glycemic control"),
    ],
)
def test_the_default_reference_is_the_control(control, other):
    table = study(1, (3, 3), size=1).replace({"genotype": {"wt": control, "ko": other}})
    assert list(compared(table).reference) == [control]


def test_spine_groups(run, tmp_path):
    table = study(5, (3, 3), 1.5, size=4).assign(status="ok")
    table.index = pd.Index(table.dendrite + "/s" + table.index.astype(str), name="id")
    is_stubby = np.random.default_rng(0).random(len(table)) < np.where(
        table.genotype == "ko", 0.5, 0.2
    )
    table = table.assign(
        shape_class=np.where(is_stubby, "stubby", "thin"), neck_length=~is_stubby * 1.0
    )
    table.loc[table.index[:50], ["status", "length"]] = "review", 1e6
    table[["status", "length", "shape_class", "neck_length"]].to_csv(tmp_path / "spines.csv")
    dendrites = table.groupby("dendrite")[["individual", "genotype"]].first().rename_axis("id")
    dendrites.to_csv(tmp_path / "groups.csv", sep=";")
    counts = np.random.default_rng(1).poisson(np.where(dendrites.genotype == "ko", 10, 20))
    dendrites[[]].assign(length=20, density=counts / 20).to_csv(tmp_path / "dendrites.csv")
    run("spine", "groups", "spines.csv", "--metadata", "groups.csv", "-o", "out")
    found = pd.read_csv(tmp_path / "out/comparisons.csv", index_col="measure")
    planted = {
        "length": 1.5,
        "neck_length": 0.625,
        "share_stubby": 0.3,
        "share_thin": -0.3,
        "density": 0.5,
    }
    assert found.estimate.to_dict() == pytest.approx(planted, rel=0.15)
    assert (found.replicates == 3).all() and (found.reference == "wt").all()
    animals = pd.read_csv(tmp_path / "out/individual_means.csv", index_col="id")
    assert animals.length["m5"] == pytest.approx(table.length[table.individual == "m5"].mean())
    assert len(pd.read_csv(tmp_path / "out/dendrite_means.csv")) == len(dendrites)


def test_a_design_that_looks_paired_says_so_and_a_negative_size_is_refused():
    dendrite = np.arange(240) // 10
    animal, genotype = dendrite // 4, np.where(dendrite < 12, "wt", "ko")
    lengths = {"length": np.random.default_rng(0).lognormal(0, 0.3, 240)}

    def verdict(animals, genotypes):
        metadata = {"animal": animals, "dendrite": dendrite, "genotype": genotypes}
        return nm.compare_groups(lengths, metadata).comparisons[0].verdict

    assert ";" not in verdict(animal, genotype)
    assert verdict(animal % 3, genotype).endswith("paired within 3 animals")
    slip = verdict(animal, np.where(dendrite == 23, "wt", genotype))
    assert slip.endswith("check 5: genotype varies within only 1 of 6 animals")
    lengths["length"][0] = -1
    with pytest.raises(nm.NeuromorphError, match="length is negative in 1 of"):
        verdict(animal, genotype)
