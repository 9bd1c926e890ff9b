"""Execute the jobs that are out of date."""

import json
import os
import shutil
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

from hearsay_core import parallel, store
from hearsay_core.errors import HearsayError
from hearsay_core.study import scaffold
from hearsay_core.study.config import Study
from hearsay_core.study.run import surroundings
from hearsay_core.study.run.kernel import Kernels, thread_variables
from hearsay_core.study.run.plan import Job

EXECUTED = "executed.ipynb"
RESULTS = "results"
_DONE = "done.json"
_MOST_KERNELS = 4

_Message = Mapping[str, str]
"""A job's label under "job", and under "line" what it wrote. Without a line, it has just begun."""


def seconds_taken(job: Job) -> float | None:
    """Say how long a finished job took; ``None`` if it has not run or its files have changed."""
    try:
        done = json.loads((job.folder / _DONE).read_bytes())
        return float(done["seconds"]) if done["files"] == _contents(job) else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


def execute_all(study: Study, stages: Sequence[Sequence[Job]]) -> int:
    """Run what is out of date, a stage at a time, and return how many jobs that was."""
    stale = [[job for job in stage if seconds_taken(job) is None] for stage in stages]
    stale = [jobs for jobs in stale if jobs]
    # The mark outlives a run that is killed after its last job, and before it has tidied up.
    untidy = study.runs / f"{study.name}.untidy"
    if not stale and not untidy.exists():
        return 0
    start = _file_time(study.runs)
    untidy.touch()
    ran = _execute_stages(study, stale) if stale else 0
    _remove_partial_files(study, start)
    untidy.unlink(missing_ok=True)
    return ran


def _execute_stages(study: Study, stale: Sequence[Sequence[Job]]) -> int:
    show, ran = _Log(total=sum(map(len, stale))).show, 0
    at_once = min(parallel.cores(), _MOST_KERNELS)
    # A job that runs here keeps its shards here too, even if the other jobs use a cluster.
    no_cluster = {parallel.SCHEDULER: ""}
    kernels = Kernels(parallel.cores() // at_once, no_cluster, fork=True)
    # After a failure or Ctrl-C the kernels are killed first, which ends the threads' waiting.
    with ThreadPoolExecutor(at_once) as pool, kernels:
        for jobs in stale:
            if os.environ.get(parallel.SCHEDULER) and not jobs[0].is_benchmark:
                ran += _on_the_cluster(study, jobs, show)
            else:
                ran += _on_this_machine(jobs, kernels, pool, show)
    return ran


class _Log:
    """Shows on standard error which jobs have begun, and what they write to theirs."""

    def __init__(self, total: int) -> None:
        self.total = total
        self.numbers: dict[str, int] = {}
        self.one_at_a_time = threading.Lock()

    def show(self, message: _Message) -> None:
        job = message["job"]
        with self.one_at_a_time:
            if "line" in message:
                sys.stderr.write(f"  {job}: {message['line']}\n")
            else:
                # A job keeps its number when it begins again on another worker.
                number = self.numbers.setdefault(job, len(self.numbers) + 1)
                sys.stderr.write(f"[{number}/{self.total}] {job}\n")


class _Relay:
    """The file to which papermill copies a kernel's standard error. It sends each line on."""

    def __init__(self, job: Job, send: Callable[[_Message], None]) -> None:
        self.job, self.send = job, send

    def write(self, text: str) -> None:
        for line in text.split("\n"):
            # Other libraries' progress bars redraw themselves after a carriage return.
            drawn_last = line.rstrip().rpartition("\r")[2]
            if drawn_last:
                self.send({"job": self.job.label, "line": drawn_last})

    def flush(self) -> None:
        """Do nothing, since `write` keeps nothing back."""


def _file_time(folder: Path) -> float:
    """Read the clock that dates a folder's files, which on a file server is not this machine's."""
    folder.mkdir(exist_ok=True)
    with tempfile.TemporaryFile(dir=folder) as file:
        return os.fstat(file.fileno()).st_mtime


def _remove_partial_files(study: Study, before: float) -> None:
    """Delete what killed runs left half written. A newer file may have a live writer."""
    partial_files = [
        *study.runs.rglob(store.PARTIALS),
        *study.folder.glob(store.PARTIALS),
        *study.ledger_folder.glob(store.PARTIALS),
    ]
    for path in partial_files:
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < before:
                path.unlink()


def _on_this_machine(
    jobs: Sequence[Job], kernels: Kernels, pool: Executor, show: Callable[[_Message], None]
) -> int:
    import dask.threaded

    graph = {job.key: (partial(_execute, job, kernels, show),) for job in jobs}
    return sum(dask.threaded.get(graph, list(graph), pool=pool))


def _on_the_cluster(study: Study, jobs: Sequence[Job], show: Callable[[_Message], None]) -> int:
    from hearsay_core.parallel import cluster

    run = partial(_on_a_worker, surroundings.variables(study) | cluster.variables())
    return sum(cluster.run_notebooks(run, jobs, _MOST_KERNELS, show))


def _on_a_worker(
    variables: Mapping[str, str], job: Job, threads: int, send: Callable[[_Message], None]
) -> bool:
    # Dask's nanny sets these variables to 1 in its workers.
    with Kernels(threads, {**variables, **thread_variables(threads)}) as kernels:
        return _execute(job, kernels, send)


def execute(job: Job) -> bool:
    """Run one notebook, unless another process has meanwhile, and say whether it was run here."""
    with Kernels(parallel.cores(), {}) as kernels:
        return _execute(job, kernels, _Log(total=1).show)


def _execute(job: Job, kernels: Kernels, send: Callable[[_Message], None]) -> bool:
    import papermill
    from nbclient.exceptions import DeadKernelError

    send({"job": job.label})
    with store.lock(job.folder):
        if seconds_taken(job) is not None:
            return False
        shutil.rmtree(job.folder, ignore_errors=True)
        job.folder.mkdir()
        workspace, start = job.notebook.parents[1], time.monotonic()
        output = {"output": (job.folder / RESULTS).relative_to(workspace).as_posix()}
        try:
            papermill.execute_notebook(
                job.notebook,
                job.folder / EXECUTED,
                job.parameters | output,
                progress_bar=False,
                request_save_on_cell_execute=False,
                stderr_file=_Relay(job, send),
                resources={"metadata": {"path": str(workspace)}},
                **kernels.papermill_options(),
            )
        except papermill.PapermillExecutionError as error:
            lines = [
                f"{job.label} failed with {error.ename}: {error.evalue}",
                f"The executed notebook is {job.folder / EXECUTED}",
                scaffold.advice_on_failure(job.notebook, error.ename, error.evalue),
            ]
            raise HearsayError("\n".join(filter(None, lines))) from None
        except DeadKernelError:
            raise HearsayError(
                f"{job.label} failed: its kernel died, as it does when memory runs out."
            ) from None
        except OSError as error:
            raise HearsayError(f"{job.label} failed in {job.folder}: {error}") from None
        done = {"seconds": time.monotonic() - start, "files": _contents(job)}
        store.write_text(job.folder / _DONE, json.dumps(done))
    return True


def _contents(job: Job) -> dict[str, str]:
    """Digest the files that a job wrote, and those that it reports on."""
    files = [path for path in job.folder.rglob("*") if path.is_file() and path.name != _DONE]
    named = {path.relative_to(job.folder).as_posix(): path for path in files}
    for number, subject in enumerate(job.reports_on):
        # Hidden files are locks, and files that are still being written.
        for path in [subject, *subject.rglob("[!.]*")]:
            if path.is_file():
                named[f"reports on {number}/{path.relative_to(subject).as_posix()}"] = path
    return {name: store.file_sha256(path) for name, path in named.items()}
