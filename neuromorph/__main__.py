"""``python -m neuromorph``."""

from neuromorph.cli.main import main

if __name__ == "__main__":
    main()
