"""A fitted model on disk: plain arrays in an ``.npz`` file, never a pickle."""

from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from neuromorph.errors import NeuromorphError
from neuromorph.models.cluster_model import ClusterModel

MODEL = "model.npz"


def save_model(model: ClusterModel, folder: str | Path) -> None:
    """Write ``model.npz`` in a folder."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    np.savez(Path(folder) / MODEL, allow_pickle=False, **model.to_arrays())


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
