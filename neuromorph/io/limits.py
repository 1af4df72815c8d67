"""The largest inputs that are read. Each is well above real use."""

from neuromorph.errors import NeuromorphError

MAX_MESH_BYTES = 2_000_000_000
MAX_VRML_BYTES = 1_000_000_000
MAX_TABLE_BYTES = 4_000_000_000
MAX_FACES = 30_000_000
MAX_VRML_NESTING = 200
MAX_VRML_NODES = 500_000
"""With every USE counted as a copy of what it names."""


def check_face_count(faces: int) -> None:
    """Refuse a mesh with more than ``MAX_FACES``."""
    if faces > MAX_FACES:
        raise NeuromorphError(
            f"it has {faces:,} faces, past the limit of {MAX_FACES:,}. Crop or decimate it"
        )
