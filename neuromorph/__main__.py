"""``neuromorph`` and ``python -m neuromorph`` start here."""

import sys

_INTERRUPTED = 130


def main() -> None:
    """Run the program. Ctrl-C ends it quietly, even while it is still being imported."""
    try:
        from neuromorph.cli.interrupts import never_lose_interrupts

        never_lose_interrupts()
        from neuromorph.cli.main import main as run_command_line

        run_command_line()
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)


if __name__ == "__main__":
    main()
