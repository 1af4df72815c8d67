"""What the commands print. Plain text: nothing in a user's ids is taken for markup."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from pathlib import Path

from typer import Exit, echo, style

from neuromorph.verdict import WORST_FIRST, Verdict

_COLOURS = {"failed": "red", "review": "yellow"}
_MOST_LINES = 20


def print_reasons(label: str, reasons: Mapping[str, str]) -> None:
    """A line for each of the first ids, and a count of the rest."""
    for item, reason in list(reasons.items())[:_MOST_LINES]:
        echo(f"{style(label, fg=_COLOURS.get(label))}  {item}: {reason}")
    if len(reasons) > _MOST_LINES:
        echo(f"{label}  and {len(reasons) - _MOST_LINES:,} more")


def print_notes(notes: Iterable[str]) -> None:
    """A line for each note."""
    for note in notes:
        echo(f"note  {note}")


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns."""
    lines = [
        [f"{c:.4g}" if isinstance(c, float) else str(c) for c in row] for row in (header, *rows)
    ]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        echo("  ".join(map(str.ljust, line, widths)).rstrip())


def conclude(flagged: Iterable[tuple[str, Verdict]], total: int, table: Path) -> None:
    """Name what is not ``ok``, count all by status, and exit with 1 if any failed."""
    verdicts = dict(flagged)
    counts = Counter(verdict.status for verdict in verdicts.values())
    counts["ok"] = total - len(verdicts)
    for status in WORST_FIRST[:2]:
        print_reasons(status, {i: v.reason for i, v in verdicts.items() if v.status == status})
    echo(f"{', '.join(f'{counts[s]:,} {s}' for s in reversed(WORST_FIRST))}: {table}")
    raise Exit(1 if counts["failed"] else 0)


def print_selection(path: Path) -> None:
    """The BIC of each K."""
    rows = []
    for row in _read(path):
        remark = "" if row["eligible"] == "True" else "a cluster is too small"
        scores = (f"{float(row[name] or 'nan'):,.1f}" for name in ("log_likelihood", "bic"))
        rows.append((row["k"], *scores, "best" if row["chosen"] == "True" else remark))
    print_table(("k", "log_likelihood", "bic", ""), rows)


def print_dendrites(path: Path) -> None:
    """The first dendrites' lengths and densities."""
    columns = ("length", "spines", "density")
    rows = [
        (row["id"], row["status"], *(row[name] and float(row[name]) for name in columns))
        for row in _read(path)[:_MOST_LINES]
    ]
    print_table(("id", "status", "length (µm)", "spines", "per µm"), rows)


def print_comparisons(path: Path) -> None:
    """Each effect with its interval, a block for each factor."""
    for factor, rows in groupby(_read(path), lambda row: row["factor"]):
        lines = []
        for row in rows:
            estimate, low, high, p = (
                row[n] and float(row[n]) for n in ("estimate", "low", "high", "p_adjusted")
            )
            interval = low and f"{low:.4g} to {high:.4g}"
            labels = (row[name] for name in ("measure", "contrast", "scale"))
            lines.append((*labels, estimate, interval, p, row["verdict"]))
        print_table((factor, "", "", "estimate", "interval", "p_adjusted", "verdict"), lines)
        echo()


def print_tests(path: Path) -> None:
    """The tests of the clusters against each factor, if there are any."""
    rows = [
        (
            row["factor"],
            *(p and float(p) for p in (row["p_pooled"], row["p_nested"])),
            row["verdict"],
        )
        for row in _read(path)
    ]
    if rows:
        print_table(("factor", "p_pooled", "p_nested", "verdict"), rows)


def _read(path: Path) -> list[dict[str, str]]:
    from neuromorph.io.tables import own_rows  # It imports NumPy, and `--help` must not wait.

    header, *rows = map(list, own_rows(path))
    return [dict(zip(header, row, strict=True)) for row in rows]
