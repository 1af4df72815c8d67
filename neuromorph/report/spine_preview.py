"""A dendrite's spines, each in the colour of how it stands."""

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np
from PIL import Image

from neuromorph.dendrite.missed import SearchedDendrite
from neuromorph.report.dendrite_preview import dendrite_picture
from neuromorph.report.gallery import Tile, gallery
from neuromorph.report.html import data_uri
from neuromorph.report.palette import BY_STANDING, rgb
from neuromorph.report.render import Layer, encoded
from neuromorph.spine.repair import RepairedSpine
from neuromorph.verdict import STANDINGS, Status

_MOST_IN_A_GALLERY = 24
_MOST_SINGLY = 1000  # The report shows no more.
_THUMBNAIL = (240, 160)


class SpinePreview:
    """All are by the spine's name. One with no standing is ``ok``; ``bases`` replace their own."""

    def __init__(
        self,
        spines: Mapping[str, RepairedSpine | str],
        standings: Mapping[str, Status],
        bases: Mapping[str, Sequence[float]],
    ) -> None:
        self._standings = {name: standings.get(name, "ok") for name in spines}
        self._noted = standings.keys() | bases.keys()
        self._bases = bases
        worst_first = sorted(spines, key=lambda name: STANDINGS.index(self._standings[name]))
        self._spines = {n: s for n in worst_first if not isinstance(s := spines[n], str)}

    def side_by_side(self) -> Image.Image:
        """The first of them, worst first, each standing on its base."""
        tiles = [self._tile(name) for name in islice(self._spines, _MOST_IN_A_GALLERY)]
        return gallery(tiles, across=6, pixels=80)

    def on(self, dendrite: SearchedDendrite) -> Image.Image:
        """In their places. The first are those that were found, and any others were marked."""
        names = list(self._standings)
        found = sum(name.startswith("spine_") for name in names)
        marked = [
            Layer(self._spines[name].surface, rgb(self._colour(name)))
            for name in names[found:]
            if name in self._spines
        ]
        places = {
            name.removeprefix("spine_").replace("added_", "+"): spine.mesh.centre_of()
            for name, spine in self._spines.items()
        }
        return dendrite_picture(dendrite, list(map(self._colour, names[:found])), places, marked)

    def for_the_report(self, picture: Image.Image) -> dict[str, Any]:
        """That picture, ``large`` and ``small``, and the flagged or decided ``spines`` singly."""
        small = picture.copy()
        small.thumbnail(_THUMBNAIL)
        noted = islice((name for name in self._spines if name in self._noted), _MOST_SINGLY)
        return {
            "large": _address(picture, quality=70),
            "small": _address(small, quality=30),
            "spines": {n: _address(gallery([self._tile(n)], 1, 112), quality=50) for n in noted},
        }

    def _colour(self, name: str) -> str:
        return BY_STANDING[self._standings[name]]

    def _tile(self, name: str) -> Tile:
        spine = self._spines[name]
        return spine.surface, np.array(self._bases.get(name, spine.base.point)), self._colour(name)


def _address(picture: Image.Image, quality: int) -> str:
    return data_uri(encoded(picture, "webp", quality=quality), "image/webp")
