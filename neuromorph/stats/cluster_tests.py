"""Test clusters against every column of a metadata table."""

from collections.abc import Mapping, Sequence

from neuromorph.arrays import Ints
from neuromorph.errors import NeuromorphError
from neuromorph.parameters import StatisticsParameters
from neuromorph.stats.association import Associations, associate
from neuromorph.stats.factors import Column, Factor, as_columns, find_factors, find_nesting


def compare_clusters(
    clusters: Sequence[object] | Ints,
    metadata: Mapping[str, Column],
    parameters: StatisticsParameters | None = None,
) -> Associations:
    """Whether the clusters' shares depend on each column of ``metadata``, a row for each item.

    The columns ``dendrite`` and ``individual`` give the nesting. A DataFrame will do. Its
    index, or a column ``id``, serves to name the items that are left out.
    """
    parameters = parameters or StatisticsParameters()
    columns = as_columns(metadata)
    if any(len(column) != len(clusters) for column in columns.values()):
        raise NeuromorphError("the metadata must have one row for each item, in the same order")
    ids = list(map(str, metadata["id"] if "id" in metadata else getattr(metadata, "index", ())))
    factors, left_out = find_factors(columns, parameters, ids)
    nesting, gaps = find_nesting(columns)
    found = associate(Factor.of("cluster", clusters), factors, nesting, parameters)
    found.notes = left_out + gaps + found.notes
    return found
