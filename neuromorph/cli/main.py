"""The ``neuromorph`` program."""

import atexit
import errno
import gc
import io
import sys
from typing import Annotated

import typer

from neuromorph import __version__
from neuromorph.cli import dataset, review, soma, spine
from neuromorph.errors import NeuromorphError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="Exit codes: 0 done; 1 done, but some items failed; 2 could not run.",
)
app.add_typer(dataset.app)
app.add_typer(review.app)
app.add_typer(soma.app, name="soma")
app.add_typer(spine.app, name="spine")


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"neuromorph {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    _version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Repair, measure, cluster and simulate 3D neuron shapes, as a versioned dataset."""


def main() -> None:
    """Run a command. What stops it is told in one line, with exit code 2."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # A path can hold bytes that are no text.
            stream.reconfigure(errors="backslashreplace")
    gc.set_threshold(100_000)  # Manifests are many small objects that all last.
    atexit.register(gc.freeze)  # Nor need they be gone through at the end.
    try:
        app(prog_name="neuromorph")
    except (NeuromorphError, OSError) as error:
        typer.echo(f"error: {_explained(error)}", err=True)
        sys.exit(2)


def _explained(error: Exception) -> str:
    if not isinstance(error, OSError):
        return str(error)
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return "the disk is full. Free some space and run again"
    return (
        f"{error.filename or 'a file'}: {error.strerror or error}. "
        "Check the path and its permissions"
    )
