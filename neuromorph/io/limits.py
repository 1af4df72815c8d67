"""The largest inputs that are read. Each is well above real use."""

from neuromorph.errors import NeuromorphError

MAX_MESH_BYTES = 2_000_000_000
MAX_VRML_BYTES = 1_000_000_000
MAX_TABLE_BYTES = 4_000_000_000
MAX_VOLUME_BYTES = 600_000_000_000
MAX_VOXELS = 4096**3
MAX_FACES = 30_000_000
MAX_ID_BYTES = 243
"""With the longest ending that a result gets, the 255 bytes of a file's name."""
MAX_VRML_NESTING = 200
MAX_SCENE_NODES = 500_000
"""With every USE counted as a copy of what it names."""


def check_face_count(faces: int) -> None:
    """Refuse a mesh with more than ``MAX_FACES``."""
    if faces > MAX_FACES:
        raise NeuromorphError(
            f"it has {faces:,} faces, past the limit of {MAX_FACES:,}. Crop or decimate it"
        )


def check_id_length(item: str) -> None:
    """Refuse an id that is too long to name its results after."""
    if (length := len(item.rpartition("/")[2].encode())) > MAX_ID_BYTES:
        raise NeuromorphError(
            f"its name takes {length} bytes, past the limit of {MAX_ID_BYTES}. Shorten it"
        )
