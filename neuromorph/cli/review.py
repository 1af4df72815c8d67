"""Commands for reviewing a dataset's items."""

import sys
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer, echo

from neuromorph.cli.options import DatasetFolder
from neuromorph.errors import NeuromorphError

app = Typer()
Who = Annotated[str | None, Option(metavar="NAME", help="Who decides. By default, git's user.")]


@app.command()
def review(
    folder: DatasetFolder = Path(),
    port: Annotated[int, Option(min=0, max=65535, help="On loopback. 0 takes a free one.")] = 3001,
    who: Who = None,
) -> None:
    """Look at flagged items in 3D, and decide on them."""
    from neuromorph.review.server import serve_review

    def announce(address: str) -> None:
        echo(f"Review at {address} Ctrl-C stops it; then `neuromorph run` applies the decisions.")
        if sys.stdout.isatty():
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    with suppress(KeyboardInterrupt):
        serve_review(folder, port, who=who, on_ready=announce)


@app.command()
def decide(
    item: Annotated[str, Argument(metavar="ID", help="A soma, a spine or a dendrite.")],
    decision: Annotated[str | None, Argument(metavar="[accept|exclude|strike|clear]")] = None,
    folder: DatasetFolder = Path(),
    note: Annotated[str, Option(metavar="TEXT", help="Why.")] = "",
    shape_class: Annotated[
        str | None, Option("--class", help="A spine's: stubby, thin, mushroom or filopodia.")
    ] = None,
    base: Annotated[str | None, Option(metavar="X,Y,Z", help="A spine's base, in µm.")] = None,
    cut: Annotated[
        Path | None, Option(metavar="FILE", help="A soma that was cut by hand, in µm.")
    ] = None,
    missed: Annotated[
        str | None, Option(metavar="X,Y,Z", help="The tip of a spine on this dendrite, in µm.")
    ] = None,
    kind: Annotated[
        str | None, Option(help="soma, spine or dendrite, where two share an id.")
    ] = None,
    who: Who = None,
) -> None:
    """Record a decision on an item, as the review page does."""
    from neuromorph.io.decisions import point_of
    from neuromorph.review import desk

    if missed is None:
        point = None if base is None else point_of(base)
        made = desk.decide(
            folder,
            item,
            decision,
            note=note,
            shape_class=shape_class,
            base=point,
            cut=cut,
            kind=kind,
            who=who,
        )
    elif decision or shape_class or base or cut:
        raise NeuromorphError("--missed goes alone. Decide on the new spine by its id afterwards")
    else:
        made = desk.mark_spine(folder, item, point_of(missed), note=note, who=who)
    said = ", ".join(filter(None, [made.decision, *(f"{edit} by hand" for edit in made.edits)]))
    echo(f"{made.id}: {said or 'no decision'}. `neuromorph run` applies it.")
