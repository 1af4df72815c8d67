"""Draw new shapes from a clustering, rejecting the impossible ones (S9, P7)."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from trimesh import Trimesh

from neuromorph.arrays import Floats
from neuromorph.errors import NeuromorphError, NotEnoughDataError
from neuromorph.models.cluster_model import ClusterModel
from neuromorph.simulation.surfaces import (
    SIZES,
    Descriptors,
    soma_surface,
    spine_surface,
    spine_volume,
)

_MAX_SIZES = 60
# Of all but the sizes, from one try to the next. A cluster's mean shape is its smoothest.
_SPREADS = {"soma": np.linspace(1, 0, 11), "spine": np.ones(1)}
# Steps that fill a line, or a square, evenly however many are taken (Roberts's sequences).
_STEPS = {"soma": np.array([0.6180339887498949]), "spine": np.array([0.7548776662, 0.5698402910])}
_TRIAL_DRAWS, _LEAST_REBUILT = 100, 0.6


@dataclass(frozen=True)
class SimulatedShape:
    """A closed ``mesh`` that does not cross itself, and the draws ``rejected`` before it."""

    mesh: Trimesh
    cluster: int
    descriptors: Descriptors
    rejected: int


def simulate(
    model: ClusterModel,
    count: int,
    *,
    cluster: int | None = None,
    seed: int = 0,
    k: int | None = None,
) -> Iterator[SimulatedShape]:
    """Somas or spines from one ``cluster``, or from all in their shares. None is ever rescaled.

    Raises ``NotEnoughDataError`` for a cluster whose shapes the rings cannot describe.
    """
    weights = model.mixture(k).weights
    if cluster is not None and not 1 <= cluster <= len(weights):
        raise NeuromorphError(f"there is no cluster {cluster}. Choose from 1 to {len(weights)}")
    if model.kind == "spine":
        for source in [cluster] if cluster else range(1, len(weights) + 1):
            _check_rings_suffice(model, source, k)
    step = _STEPS[model.kind]
    quantiles = np.random.default_rng(seed).random((len(weights), len(step)))
    for number in range(count):
        rng = np.random.default_rng([seed, cluster or 0, number])
        # The cluster is drawn once, so that one with many rejections keeps its share.
        source = cluster or 1 + int(rng.choice(len(weights), p=weights))
        # Sizes step evenly through their range, so that even a few shapes have the right median.
        quantiles[source - 1] = (quantiles[source - 1] + step) % 1
        yield _one_shape(model, source, quantiles[source - 1], rng, k)


def _check_rings_suffice(model: ClusterModel, cluster: int, k: int | None) -> None:
    """Where most draws fail, the few that pass are unlike the cluster."""
    rng = np.random.default_rng(0)
    quantiles = (0.5 + np.arange(_TRIAL_DRAWS)[:, None] * _STEPS["spine"]) % 1
    share = np.mean([next(_tries(model, cluster, q, rng, k)) is not None for q in quantiles])
    if share < _LEAST_REBUILT:
        raise NotEnoughDataError(
            f"cluster {cluster} is not simulated: six rings make a sound spine of the right volume "
            f"from only {share:.0%} of its draws. They cannot rebuild spines that the "
            "microscope drew out along Z; nor does a linear fit suit them"
        )


def _one_shape(
    model: ClusterModel, cluster: int, quantiles: Floats, rng: np.random.Generator, k: int | None
) -> SimulatedShape:
    """Squat shapes fold over more often, so a rejected draw keeps its size and redraws the rest."""
    rejected = 0
    for attempt in range(_MAX_SIZES):
        for surface in _tries(model, cluster, quantiles, rng, k):
            if surface:
                return SimulatedShape(surface[0], cluster, surface[1], rejected)
            rejected += 1
        size, fresh = quantiles[0], rng.random(len(quantiles))
        quantiles = np.array(
            [(size + fresh[0]) / 2 if attempt > _MAX_SIZES / 4 else size, *fresh[1:]]
        )
    raise NotEnoughDataError(
        f"cluster {cluster} is not simulated: {rejected:,} draws were all impossible shapes. "
        "Check that the table holds the published descriptors, and fit without --linear"
    )


def _tries(
    model: ClusterModel, cluster: int, quantiles: Floats, rng: np.random.Generator, k: int | None
) -> Iterator[tuple[Trimesh, Descriptors] | None]:
    """Draws that share their sizes, each as a surface unless it is rejected."""
    held = np.array([bool(SIZES.fullmatch(name)) for name in model.columns])

    def named(row: Floats) -> dict[str, float]:
        return dict(zip(model.columns, row.tolist(), strict=True))

    for row in model.draws(cluster, held, quantiles, _SPREADS[model.kind], rng, k):
        drawn = named(row)
        if model.kind == "soma":
            yield soma_surface(drawn)
        elif min(drawn["V"], enclosed := spine_volume(drawn)) > 0:
            # Rings enclose a little more than the spine, so take those of a slimmer one as long.
            slimmer = model.given(row, "V", drawn["V"] ** 2 / enclosed, cluster, held, k)
            yield spine_surface(named(slimmer) | {"V": drawn["V"]})
        else:
            yield None
