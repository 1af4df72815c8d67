"""How items are nested in dendrites and individuals."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from neuromorph.arrays import Ints, Mask

_MIN_GROUPS = 5


def codes_of(labels: Sequence[object] | np.ndarray) -> Ints:
    """Labels as numbers from 0, in sorted order."""
    return np.unique(np.asarray(labels), return_inverse=True)[1]


@dataclass(frozen=True)
class Nesting:
    """Each item's dendrite and individual, as codes, where they are known."""

    dendrites: Ints | None = None
    individuals: Ints | None = None

    @classmethod
    def of(cls, dendrites: Sequence[str] | None, individuals: Sequence[str] | None) -> "Nesting":
        """From labels. Dendrites of two individuals are different, whatever they are called."""
        owners = None if individuals is None else codes_of(individuals)
        if dendrites is None:
            return cls(None, owners)
        codes = codes_of(dendrites)
        return cls(
            codes if owners is None else codes_of(owners * (codes.max() + 1) + codes), owners
        )

    def __getitem__(self, kept: Mask) -> "Nesting":
        return Nesting(*(None if c is None else codes_of(c[kept]) for c in vars(self).values()))


def groups_of(dendrites: Sequence[str] | None, count: int) -> Ints:
    """The groups to resample: dendrites, or single items where there are too few of those."""
    groups = np.arange(count) if dendrites is None else codes_of(dendrites)
    return groups if groups.max() + 1 >= _MIN_GROUPS else np.arange(count)


def hold_out(groups: Ints, share: float, seed: int) -> Mask:
    """The items of a random ``share`` of the groups."""
    from sklearn.model_selection import GroupShuffleSplit  # Comparing groups need not wait for it.

    count = int(groups.max()) + 1
    split = GroupShuffleSplit(
        1, test_size=min(max(round(share * count), 1), count - 1), random_state=seed
    )
    return np.isin(np.arange(len(groups)), next(split.split(groups, groups=groups))[1])
