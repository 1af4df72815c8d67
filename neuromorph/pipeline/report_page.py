"""Put the report together from the other assets' files."""

import json
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from neuromorph.geometry.star import direction_sphere
from neuromorph.io.descriptor_store import STORE, open_store
from neuromorph.io.tables import read_own_csv
from neuromorph.parameters import Parameters
from neuromorph.pipeline.report_shapes import shapes_by_cluster
from neuromorph.pipeline.soma.soma_validation import OURS
from neuromorph.report.cut_preview import MODEL_SUBDIVISIONS
from neuromorph.report.figures.distributions import agreement_plot, cut_histograms, spine_measures
from neuromorph.report.figures.style import save_figure
from neuromorph.report.findings import soma_findings, spine_findings
from neuromorph.report.html import data_uri, render_page
from neuromorph.report.methods import methods_paragraph
from neuromorph.verdict import WORST_FIRST

if TYPE_CHECKING:
    from neuromorph.pipeline.report import ReportInput

_MOST_FLAGGED = 1000
_MOST_MODELS = 2000
_MOST_DIFFERENCES = 15
_FIGURES = {
    "soma_network": "soma_network/network.svg",
    "soma_bic": "soma_clusters/bic.svg",
    "soma_shares": "soma_tests/shares.svg",
    "spine_bic": "spine_clusters/bic.svg",
    "spine_scaling": "spine_analyses/scaling.svg",
    "spine_shares": "spine_tests/shares.svg",
}
_TABLES = {
    "agreement": "soma_validation/agreement.csv",
    "soma_measures": "soma_clusters/clusters.csv",
    "spine_measures": "spine_clusters/clusters.csv",
    "soma_stability": "soma_clusters/stability.csv",
    "soma_tests": "soma_tests/tests.csv",
    "soma_differences": "soma_tests/descriptor_tests.csv",
    "spine_rules": "spine_rules/rules.csv",
    "spine_membership": "spine_analyses/membership.csv",
    "spine_stability": "spine_analyses/stability.csv",
    "spine_overlap": "spine_analyses/overlap.csv",
    "spine_tests": "spine_tests/tests.csv",
}


def write_report(out: Path, parameters: Parameters, given: "ReportInput") -> None:
    """Write ``index.html`` and ``figures/``."""
    derived = given["manifests"][0].parents[1]
    figures = out / "figures"
    values = given["values"]
    tables = {
        n: read_own_csv(derived / f) if (derived / f).exists() else [] for n, f in _TABLES.items()
    }
    _draw_figures(figures, derived, given["cuts"], tables["agreement"], parameters)
    for row, stability in zip(tables["spine_membership"], tables["spine_stability"], strict=True):
        row["jaccard"] = stability["jaccard"]
    differing = [row for row in tables["soma_differences"] if row["verdict"] == "significant"]
    tables["soma_differences"] = sorted(differing, key=lambda row: -row["effect_size"])[
        :_MOST_DIFFERENCES
    ]
    page = render_page(
        "report",
        synthetic=given["synthetic"],
        values=values,
        findings=soma_findings(values, tables["soma_tests"])
        + spine_findings(values, tables["spine_tests"]),
        flagged=given["flagged"][:_MOST_FLAGGED],
        flagged_count=len(given["flagged"]),
        notes=given["notes"],
        somas=_soma_cards(derived),
        faces=direction_sphere(MODEL_SUBDIVISIONS).faces.tolist(),
        figures={
            path.stem: data_uri(path.read_bytes(), "image/svg+xml") for path in figures.iterdir()
        },
        galleries={
            kind: shapes_by_cluster(kind, derived, table)
            for kind, table in given["outside_tables"].items()
            if "k" in values.get(f"{kind}_clusters", {})
        },
        tables=tables,
        methods=methods_paragraph(values, parameters, given["release"], given["data_hash"]),
        parameters=[
            {"parameter": f"{name}.{key}", "value": json.dumps(value)}
            for name, section in parameters.model_dump(mode="json", exclude={"execution"}).items()
            for key, value in section.items()
        ],
    )
    (out / "index.html").write_text(page, "utf-8", newline="\n")
    if not any(figures.iterdir()):  # DVC keeps no empty folder.
        figures.rmdir()


def _draw_figures(
    out: Path,
    derived: Path,
    cuts: Sequence[Mapping[str, Any]],
    agreement: Sequence[Mapping[str, Any]],
    parameters: Parameters,
) -> None:
    out.mkdir()
    for name, file in _FIGURES.items():
        if (derived / file).exists():
            shutil.copyfile(derived / file, out / f"{name}.svg")
    if cuts:
        occlusion, diameters = (
            np.array([cut[f"{name}_histogram"].split() for cut in cuts], float)
            for name in ("occlusion", "diameter")
        )
        thresholds = np.array(
            [
                [cut[f"{name}_threshold"] / cut["soma_diameter"] for name in ("basal", "apical")]
                for cut in cuts
            ]
        )
        save_figure(
            cut_histograms(occlusion, diameters, thresholds, parameters.repair),
            out / "cuts",
            png=False,
        )
    if agreement:
        save_figure(agreement_plot(agreement, OURS), out / "agreement", png=False)
    if (path := derived / "spine_descriptors" / STORE).exists():
        spines = open_store(path)
        if (ok := spines.status.values == "ok").any():
            columns = {
                f"{name.replace('_', ' ')}, {spines[name].units}": spines[name].values[ok]
                for name in ("length", "volume", "head_diameter", "neck_diameter")
            }
            save_figure(spine_measures(columns), out / "spine_measures", png=False)


def _soma_cards(derived: Path) -> list[dict[str, Any]]:
    if not (store := derived / "soma_descriptors" / STORE).exists():
        return []
    shown = open_store(store)[["status", "reason", "volume"]].to_dataframe()
    somas = shown.fillna({"volume": 0}).reset_index().to_dict("records")
    cards = sorted(somas, key=lambda soma: WORST_FIRST.index(soma["status"]))
    for position, card in enumerate(cards):
        path = derived / "soma_previews" / f"{card['id']}.model.json"
        is_shown = position < _MOST_MODELS and card["status"] != "failed" and path.exists()
        card["model"] = json.loads(path.read_bytes()) if is_shown else None
    return cards
