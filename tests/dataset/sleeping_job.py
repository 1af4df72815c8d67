"""Apart from the tests, whose imports would take a new worker longer than their timeout."""

import time

from neuromorph.verdict import Outcome
from neuromorph.workers.parts import isolated


def in_parts(_out, _parameters, *, seconds):
    return Outcome(values={name: isolated(name, time.sleep, s) for name, s in seconds.items()})
