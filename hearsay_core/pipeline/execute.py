"""Execute the jobs that are out of date."""

import itertools
import json
import os
import shutil
import sys
import time
from collections.abc import Sequence

from hearsay_core import parallel, store
from hearsay_core.errors import HearsayError
from hearsay_core.pipeline.plan import Job

EXECUTED = "executed.ipynb"
RESULTS = "results"
_DONE = "done.json"
_MOST_KERNELS = 4


def seconds_taken(job: Job) -> float | None:
    """Say how long a finished job took; ``None`` if it has not run or its files have changed."""
    try:
        done = json.loads((job.folder / _DONE).read_bytes())
        return float(done["seconds"]) if done["files"] == _contents(job) else None
    except (OSError, ValueError, KeyError):
        return None


def execute_all(stages: Sequence[Sequence[Job]]) -> int:
    """Run what is out of date, a stage at a time, and return how many jobs that was."""
    stale = [[job for job in stage if seconds_taken(job) is None] for stage in stages]
    if not (total := sum(map(len, stale))):
        return 0
    import dask.threaded

    kernels = min(parallel.cores(), _MOST_KERNELS)
    # The kernels inherit these: they share the cores, and use this environment's Python.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(variable, str(parallel.cores() // kernels))
    os.environ.setdefault("JUPYTER_PREFER_ENV_PATH", "1")
    os.environ.setdefault("PYTHONWARNINGS", "ignore:IProgress not found")
    numbers = itertools.count(1)

    def announce_and_execute(job: Job) -> bool:
        # One write, since jobs start together.
        sys.stderr.write(f"[{next(numbers)}/{total}] {job.label}\n")
        return execute(job)

    graphs = [{job.key: (announce_and_execute, job) for job in stage} for stage in stale if stage]
    return sum(sum(dask.threaded.get(graph, list(graph), num_workers=kernels)) for graph in graphs)


def execute(job: Job) -> bool:
    """Run one notebook, unless another process has meanwhile, and say whether it was run here."""
    import papermill
    from nbclient.exceptions import DeadKernelError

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
                stderr_file=sys.stderr if sys.stderr.isatty() else None,  # Progress bars.
                start_timeout=300,
                resources={"metadata": {"path": str(workspace)}},
                extra_arguments=["--log-level=CRITICAL", "--HistoryManager.hist_file=:memory:"],
            )
        except papermill.PapermillExecutionError as error:
            raise HearsayError(
                f"{job.label} failed with {error.ename}: {error.evalue}\n"
                f"The executed notebook is {job.folder / EXECUTED}"
            ) from None
        except DeadKernelError:
            raise HearsayError(
                f"{job.label} failed: its kernel died, as it does when memory runs out."
            ) from None
        done = {"seconds": time.monotonic() - start, "files": _contents(job)}
        store.write_text(job.folder / _DONE, json.dumps(done))
    return True


def _contents(job: Job) -> dict[str, str]:
    files = [path for path in job.folder.rglob("*") if path.is_file() and path.name != _DONE]
    named = {path.relative_to(job.folder).as_posix(): path for path in files}
    if job.ledger:
        named |= {f"ledger/{path.name}": path for path in job.ledger.glob("[!.]*")}
    return {name: store.file_sha256(path) for name, path in named.items()}
