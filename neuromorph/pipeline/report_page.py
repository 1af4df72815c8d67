"""Put the report together from the other assets' files."""

import json
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from neuromorph.dataset.findings import gather_findings
from neuromorph.dataset.layout import Dataset
from neuromorph.dataset.manifest import Manifest, read_manifest
from neuromorph.geometry.star import direction_sphere
from neuromorph.io.descriptor_store import STORE
from neuromorph.io.tables import read_own_csv
from neuromorph.parameters import Parameters
from neuromorph.pipeline.cohort_tables import included_rows, read_store
from neuromorph.pipeline.report_cards import Cards
from neuromorph.pipeline.report_shapes import shapes_by_cluster
from neuromorph.pipeline.soma.soma_validation import OURS
from neuromorph.report.cut_preview import MODEL_SUBDIVISIONS
from neuromorph.report.figures.distributions import agreement_plot, cut_histograms, spine_measures
from neuromorph.report.figures.style import save_figure
from neuromorph.report.findings import findings_of
from neuromorph.report.html import data_uri, render_page
from neuromorph.report.methods import methods_of, software_sentence
from neuromorph.report.record import Row, RunRecord
from neuromorph.report.tables import Table, comparisons_of, tables_of
from neuromorph.report.wording import heading
from neuromorph.spine.columns import MEASURES

if TYPE_CHECKING:
    from neuromorph.pipeline.report import ReportInput

_MOST_ROWS = 1000
_FIGURES = {
    "soma_network": "soma_network/network.svg",
    "soma_bic": "soma_clusters/bic.svg",
    "soma_shares": "soma_tests/shares.svg",
    "spine_bic": "spine_clusters/bic.svg",
    "spine_scaling": "spine_analyses/scaling.svg",
    "spine_shares": "spine_tests/shares.svg",
}
_TABLES = (
    "soma_validation/agreement",
    "soma_groups/comparisons",
    "soma_network/arcs",
    "soma_clusters/selection",
    "soma_clusters/clusters",
    "soma_clusters/stability",
    "soma_tests/tests",
    "soma_tests/descriptor_tests",
    "spine_groups/comparisons",
    "spine_clusters/selection",
    "spine_clusters/families",
    "spine_clusters/clusters",
    "spine_rules/rules",
    "spine_analyses/stability",
    "spine_analyses/overlap",
    "spine_tests/tests",
)


def write_report(out: Path, parameters: Parameters, given: "ReportInput") -> None:
    """Write ``index.html`` and ``figures/``."""
    dataset = Dataset(given["manifests"][0].parents[3])
    assets = [path.parent.name for path in given["manifests"]]
    manifests = {asset: read_manifest(dataset, asset) for asset in assets}
    record = record_of(dataset, manifests, parameters, given["decisions"], given["lapsed"])
    findings = gather_findings(manifests)
    flagged = [(i, s, why) for s in ("failed", "review") for i, why in vars(findings)[s].items()]
    figures = out / "figures"
    _draw_figures(figures, dataset.derived, record)
    page = render_page(
        "report",
        title=parameters.report.title,
        data_hash=given["data_hash"],
        synthetic=given["synthetic"],
        record=record,
        findings=findings_of(record),
        flagged=flagged,
        most_rows=_MOST_ROWS,
        notes=findings.notes,
        cards=Cards(record, dataset.derived),
        faces=direction_sphere(MODEL_SUBDIVISIONS).faces.tolist(),
        figures={p.stem: data_uri(p.read_bytes(), "image/svg+xml") for p in figures.glob("*.svg")},
        galleries={
            kind: shapes_by_cluster(figures, kind, dataset.derived, table)
            for kind, table in given["outside_tables"].items()
            if f"{kind}_clusters" in record.values
        },
        tables=tables_of(record),
        comparisons={kind: comparisons_of(record, kind) for kind in ("spine", "soma")},
        software=software_sentence(given["release"], given["data_hash"]),
        methods=methods_of(record),
        parameters=_parameter_table(parameters),
    )
    (out / "index.html").write_text(page, "utf-8", newline="\n")
    if not any(figures.iterdir()):  # DVC keeps no empty folder.
        figures.rmdir()


def record_of(
    dataset: Dataset,
    manifests: Mapping[str, Manifest],
    parameters: Parameters,
    decisions: Sequence[Row] = (),
    lapsed: Sequence[Row] = (),
) -> RunRecord:
    """What the manifests, and the small tables beside them, say of the run."""
    not_run = {
        asset: why
        for asset, manifest in manifests.items()
        if (why := manifest.summary.skipped or manifest.summary.verdict.reason)
    }
    ran = {asset: m for asset, m in manifests.items() if asset not in not_run}
    # An input stage with no meshes is skipped, but may still list a table.
    listings = {asset: m for asset, m in manifests.items() if "files" in m.summary.values}
    paths = {name: dataset.derived / f"{name}.csv" for name in _TABLES}
    items = {asset: dict(manifest.standings) for asset, manifest in ran.items()}
    dendrites = manifests["dendrite_descriptors"].summary
    for item, copy in dendrites.flagged.items():  # The search sees each dendrite alone.
        verdict = copy.after(dendrites.decided.get(item))
        items["found_spines"][item] = replace(items["found_spines"][item], verdict=verdict)
    return RunRecord(
        parameters,
        values={asset: manifest.summary.values for asset, manifest in (ran | listings).items()},
        items=items,
        tables={name: read_own_csv(path) for name, path in paths.items() if path.exists()},
        not_run=not_run,
        decisions=decisions,
        lapsed=lapsed,
    )


def _parameter_table(parameters: Parameters) -> Table:
    sections = parameters.model_dump(mode="json", exclude={"execution"})
    rows = [
        [f"{name}.{key}", json.dumps(value, ensure_ascii=False)]
        for name, section in sections.items()
        for key, value in section.items()
    ]
    return Table(["Parameter", "Value"], rows)


def _draw_figures(out: Path, derived: Path, record: RunRecord) -> None:
    out.mkdir()
    drawn = {name: derived / file for name, file in _FIGURES.items()}
    for asset in ("soma_groups", "spine_groups"):
        drawn |= {f"{asset}_{p.stem[-1]}": p for p in (derived / asset).glob("groups_?.svg")}
    for name, path in drawn.items():
        if path.exists():
            shutil.copyfile(path, out / f"{name}.svg")
    _draw_cuts(out / "cuts", record)
    if agreement := record.rows("soma_validation/agreement"):
        save_figure(agreement_plot(agreement, OURS), out / "agreement", png=False)
    if (path := derived / "spine_descriptors" / STORE).exists():
        spines = read_store(path, "spine")
        if any(included := included_rows(spines, {})):
            columns = {
                heading(name, MEASURES[name].units): spines.numbers[name][included]
                for name in ("length", "volume", "head_diameter", "neck_diameter")
            }
            save_figure(spine_measures(columns), out / "spine_measures", png=False)


def _draw_cuts(stem: Path, record: RunRecord) -> None:
    """Of the somas that are included, and that we cut."""
    cuts = [
        {**record.items["repaired_meshes"][item].values, **outcome.values}
        for item, outcome in record.items.get("somas", {}).items()
        if outcome.verdict.is_included and "diameter_histogram" in outcome.values
    ]
    if not cuts:
        return
    occlusion, diameters = (
        np.array([cut[f"{name}_histogram"].split() for cut in cuts], float)
        for name in ("occlusion", "diameter")
    )
    thresholds = np.array([[cut["basal_threshold"], cut["apical_threshold"]] for cut in cuts])
    thresholds /= np.array([[cut["soma_diameter"]] for cut in cuts])
    figure = cut_histograms(occlusion, diameters, thresholds, record.parameters.repair)
    save_figure(figure, stem, png=False)
