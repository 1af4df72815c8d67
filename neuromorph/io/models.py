"""A fitted model on disk: plain arrays in an ``.npz`` file, never a pickle."""

import io
import os
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from neuromorph.errors import NeuromorphError
from neuromorph.io.files import write_atomically
from neuromorph.models.cluster_model import ClusterModel

MODEL = "model.npz"


def save_model(model: ClusterModel, folder: str | Path) -> None:
    """Write ``model.npz`` in a folder. It may replace an earlier model, and nothing else."""
    path = Path(folder) / MODEL
    try:
        if os.path.lexists(path):
            load_model(path)
    except NeuromorphError as error:
        raise NeuromorphError(
            f"{path} is not a model of this neuromorph's, and would be lost. Choose another folder"
        ) from error
    np.savez(content := io.BytesIO(), allow_pickle=False, **model.to_arrays())
    write_atomically(path, content.getvalue())


def load_model(folder: str | Path, kind: str | None = None) -> ClusterModel:
    """The model in a folder, which must be of this ``kind`` if one is given."""
    path = Path(folder) if Path(folder).is_file() else Path(folder) / MODEL
    try:
        with np.load(path, allow_pickle=False) as arrays:
            model = ClusterModel.from_arrays(arrays)
    except (FileNotFoundError, ValueError, KeyError, TypeError, EOFError, BadZipFile) as error:
        raise NeuromorphError(
            f"{path} is missing or is not a model. Give a folder written by `soma model` or "
            "`spine cluster`, or a dataset's soma_clusters or spine_clusters"
        ) from error
    if kind and model.kind != kind:
        raise NeuromorphError(f"{path} is a model of {model.kind}s. Use `neuromorph {model.kind}`")
    return model
