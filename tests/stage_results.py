"""What each stage gives on the demo, so that a change cannot pass without a new stage version.

After raising a stage's version: python -m tests.stage_results
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from neuromorph import make_demo, read_mesh, run_dataset
from neuromorph.dataset.stages import STAGES, with_ancestors

RECORD = Path(__file__).with_suffix(".json")
_TOLERANCE = 1e-4  # Processors differ in their last digits, so bytes cannot be compared.


def summarise(root):
    return {
        name: {"version": stage.version, "results": _summary(root / "data/derived" / name)}
        for name, stage in STAGES.items()
    }


def changed(old, new):
    return [
        name
        for name in new
        if name in old and not _agree(old[name]["results"], new[name]["results"])
    ]


def _summary(folder):
    """By kind of file, or by table: how much there is, and how large its numbers are."""
    totals = {}
    for path in sorted(folder.iterdir()):
        key, numbers = path.suffix, [1]
        if path.suffix == ".csv":
            table = pd.read_csv(path)
            key = "".join(path.suffixes) if len(path.suffixes) > 1 else path.name
            sizes = table.select_dtypes("number").abs().sum()
            text = table.select_dtypes(exclude="number").fillna("").astype(str).map(len).sum().sum()
            numbers = [*table.shape, text, np.log1p(sizes).sum()]
        elif path.suffix == ".ply":
            mesh = read_mesh(path)
            numbers = [1, mesh.volume, mesh.area]
        elif path.suffix == ".png" and folder.name.endswith("previews"):
            numbers = [1, np.asarray(Image.open(path)).mean()]
        elif path.suffix == ".html":
            numbers = [path.read_text("utf-8").count("<")]
        totals[key] = totals.get(key, 0) + np.array(numbers, float)
    return {key: " ".join(f"{value:.7g}" for value in values) for key, values in totals.items()}


def _agree(old, new):
    numbers = [
        np.array(" ".join(each[key] for key in sorted(each)).split(), float) for each in (old, new)
    ]
    return old.keys() == new.keys() and np.allclose(*numbers, rtol=_TOLERANCE)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        run_dataset(make_demo(folder).root)
        new, old = (
            summarise(Path(folder)),
            json.loads(RECORD.read_text()) if RECORD.exists() else {},
        )
    raised = {name for name in new if new[name]["version"] != old.get(name, {}).get("version")}
    if unowned := [
        n for n in changed(old, new) if not raised & {s.name for s in with_ancestors([n])}
    ]:
        sys.exit(
            f"These stages' results changed, so raise their versions first: {', '.join(unowned)}"
        )
    RECORD.write_text(json.dumps(new, indent=1, sort_keys=True) + "\n")
