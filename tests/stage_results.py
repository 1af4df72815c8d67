"""What each stage gives on the demo, so that a change cannot pass without a new stage version.

Processors differ in their last digits, so bytes cannot be compared. Each column of numbers is
recorded as its norm and two random projections, which move with any value, sign or order.

After raising a stage's version: python -m tests.stage_results
"""

import json
import re
import sys
import tempfile
import zlib
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from PIL import Image

from neuromorph import make_demo, run_dataset
from neuromorph.dataset.stage import with_ancestors
from neuromorph.io.ply import read_labelled_ply
from neuromorph.pipeline.stages import STAGES

RECORD = Path(__file__).with_suffix(".json")
_TOLERANCE = 1e-4  # Of a column's norm.
_NOISE = 1e-9


def summarise(root):
    return {
        name: {"version": stage.version, "results": summarise_asset(root / "data/derived" / name)}
        for name, stage in STAGES.items()
    }


def summarise_asset(folder):
    """A sketch of each column. The files of all items count as one."""
    columns = defaultdict(list)
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder).as_posix()
        if ".zarr/" not in name:
            columns["files"].append([name])
            for column, values in _columns(path).items():
                columns[f"{re.sub(r'[0-9]+', '#', name)}: {column}"].append(np.ravel(values))
    return {name: _sketch(np.concatenate(parts)) for name, parts in columns.items()}


def moved(old, new):
    """The columns that differ between two summaries of an asset."""
    return [name for name in sorted(old | new) if not _agree(old.get(name), new.get(name))]


def changed(old, new):
    shared = [name for name in new if name in old]
    found = {name: moved(old[name]["results"], new[name]["results"]) for name in shared}
    return {name: columns for name, columns in found.items() if columns}


def _columns(path):
    if path.name == "manifest.json":
        return _manifest_columns(json.loads(path.read_bytes()))
    if path.name.endswith(".spines.json"):
        index = pd.DataFrame(json.loads(path.read_bytes()))
        return {"base": np.vstack(index.base), "doubt": index.doubt, "repair": index.repair}
    if path.suffix == ".csv":
        return dict(pd.read_csv(path).items())
    if path.suffix == ".swc":
        return {"rows": np.loadtxt(path)}
    if path.suffix == ".zarr":
        return {name: column.values for name, column in xr.open_zarr(path).variables.items()}
    if path.name == "model.npz":
        return dict(np.load(path))
    if path.suffix == ".ply":
        mesh, labels = read_labelled_ply(path)
        shares = {name: label.mean() for name, label in labels.items()}
        shape = {"centre": mesh.center_mass, "inertia": mesh.moment_inertia}
        return {"volume": mesh.volume, "area": mesh.area, **shape, **shares}
    if path.suffix == ".png" and path.parent.name.endswith("previews"):
        return {"pixels": np.asarray(Image.open(path).reduce(16), float)}
    if path.suffix == ".html":  # Numbers, versions and pictures apart.
        text = re.sub(r"<script.*?</script>|<[^>]*>", " ", path.read_text("utf-8"), flags=re.S)
        return {"words": re.findall(r"\b[A-Za-z]{2,}\b", text)}
    return {}


def _manifest_columns(manifest):
    columns = defaultdict(list)
    for record in [*manifest["items"].values(), manifest["cohort"]]:
        said = [record.get(key) for key in ("status", "reason", "flagged", "notes", "skipped")]
        columns["verdicts"].append(json.dumps(said))
        for name, value in record.get("values", {}).items():
            if isinstance(value, int | float):
                columns[name].append(value)
    return columns


def _sketch(values):
    if values.dtype.kind not in "biuf":
        return f"text {zlib.crc32(json.dumps(list(map(str, values))).encode()):08x}"
    numbers = np.nan_to_num(values.astype(float), posinf=1, neginf=-1)
    weights = np.random.default_rng(0).standard_normal((2, len(numbers)))
    sums = " ".join(f"{value:.7g}" for value in (np.linalg.norm(numbers), *weights @ numbers))
    return f"{np.isfinite(values).sum()}/{len(values)} {sums}"


def _agree(old, new):
    if not old or not new or old.startswith("text") or old.split()[0] != new.split()[0]:
        return old == new
    before, after = (np.array(sketch.split()[1:], float) for sketch in (old, new))
    return np.allclose(before, after, rtol=0, atol=_TOLERANCE * before[0] + _NOISE)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        run_dataset(make_demo(folder).root)
        new = summarise(Path(folder))
    old = json.loads(RECORD.read_text()) if RECORD.exists() else {}
    raised = {name for name in new if new[name]["version"] != old.get(name, {}).get("version")}
    unowned = [
        f"{name}: {', '.join(columns[:5])}"
        for name, columns in changed(old, new).items()
        if not raised & {stage.name for stage in with_ancestors(STAGES, [name])}
    ]
    if unowned:
        sys.exit("\n".join(["These results changed, so raise the versions first.", *unowned]))
    RECORD.write_text(json.dumps(new, indent=1, sort_keys=True) + "\n")
