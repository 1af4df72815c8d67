"""Run jobs on loose files, outside any dataset, into a folder of the user's."""

import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from neuromorph.errors import NeuromorphError
from neuromorph.io.files import move_into
from neuromorph.parameters import Parameters
from neuromorph.progress import with_progress
from neuromorph.verdict import Outcome
from neuromorph.workers.pool import Pool
from neuromorph.workers.task import Result, Task


@dataclass(frozen=True)
class Batch:
    """Workers that write into ``out``, and never over one of the ``inputs``."""

    out: Path
    parameters: Parameters
    pool: Pool
    inputs: frozenset[Path]

    def each(self, tasks: Mapping[str, Task], title: str) -> dict[str, Outcome]:
        """Do a task for each item. One that fails does not stop the others."""
        results = self.pool.run(tasks, self.parameters, self.parameters.execution.item_timeout)
        done = {item: self._keep(r) for item, r in with_progress(results, len(tasks), title)}
        return dict(sorted(done.items()))

    def all(self, tasks: Mapping[str, Task], title: str) -> list[Outcome]:
        """Do tasks on everything together, or raise why one of them cannot be done."""
        results = self.pool.run(tasks, self.parameters, self.parameters.execution.cohort_timeout)
        outcomes = {}
        for name, result in with_progress(results, len(tasks), title):
            if result.outcome.skipped or result.outcome.verdict.status == "failed":
                raise NeuromorphError(result.outcome.skipped or result.outcome.verdict.reason)
            outcomes[name] = self._keep(result)
        return [outcomes[name] for name in tasks]

    def one(self, task: Task, title: str) -> Outcome:
        """The same for one task."""
        return self.all({title: task}, title)[0]

    def protect(self, names: Iterable[str]) -> None:
        """Refuse to go on if a result of one of these names would replace an input."""
        for target in (self.out / name for name in names):
            if target.exists() and any(map(target.samefile, filter(Path.exists, self.inputs))):
                raise NeuromorphError(
                    f"{target} is an input, and a result would replace it. Choose another -o folder"
                )

    def _keep(self, result: Result) -> Outcome:
        if result.folder:
            self.protect(path.name for path in result.folder.iterdir())
            move_into(result.folder, self.out)
        return result.outcome


@contextmanager
def open_batch(
    out: Path, parameters: Parameters, inputs: Iterable[Path | None], scheduler: str | None = None
) -> Iterator[Batch]:
    """Make the output folder, and start the workers when they are needed."""
    out = out.resolve()
    out.mkdir(parents=True, exist_ok=True)
    resolved = [path.resolve() for path in inputs if path]
    nearby = frozenset(
        path for path in resolved if path.parent.is_dir() and path.parent.samefile(out)
    )
    with Pool(out / f".scratch-{uuid.uuid4().hex[:8]}", parameters.execution, scheduler) as pool:
        yield Batch(out, parameters, pool, nearby)
