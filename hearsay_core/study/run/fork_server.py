"""A process that imports the libraries once, and forks a new kernel for each notebook.

Importing takes seconds, and most notebooks have less work than that. The server runs no notebook
itself, so each kernel starts from the same state and nothing passes from one to the next.

It reads a kernel's arguments from standard input, as a line of JSON, and answers with the kernel's
process id. When its input ends, as it does when ``hearsay run`` ends or is killed, it kills the
kernels that are left and exits.
"""

import gc
import importlib
import json
import os
import signal
import sys
import warnings

# Not torch, which few notebooks need and which is slower to import than all of these.
_IMPORTED = (
    "IPython.core.completerlib",
    "IPython.core.debugger",
    "IPython.core.oinspect",
    "ipykernel.kernelapp",
    "ipykernel.debugger",
    *["lightgbm"] * (sys.platform != "darwin"),  # There it would clash with PyTorch.
    "matplotlib.backends.backend_agg",
    "matplotlib.backends.backend_svg",
    "matplotlib.pyplot",
    "pandas.io.formats.style",
    "pyarrow.dataset",
    "pyarrow.parquet",
    "scipy.signal",
    "sklearn.linear_model",
    "hearsay_core.notebook",
)


def main() -> None:
    """Serve until the input ends. In each forked process, run the kernel instead."""
    # The answers get a stream of their own, since a library may print.
    with os.fdopen(os.dup(1), "w", buffering=1) as answers:
        os.dup2(2, 1)
        # Matplotlib reads this on import, which comes before the kernel could set it.
        os.environ.setdefault("MPLBACKEND", "module://matplotlib_inline.backend_inline")
        os.environ["PYDEVD_DISABLE_FILE_VALIDATION"] = "1"  # The debugger warns on import.
        gc.disable()
        for name in _IMPORTED:
            importlib.import_module(name)
        gc.freeze()  # The kernels then share these objects' memory, and never search it.
        gc.enable()

        kernels: set[int] = set()
        while request := sys.stdin.readline():
            kernels = {pid for pid in kernels if not _has_ended(pid)}
            pid = _fork()
            if pid == 0:
                break
            kernels.add(pid)
            print(pid, file=answers)
        else:
            for pid in kernels:
                os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, 0)
            return
    _run_kernel(**json.loads(request))


def _has_ended(pid: int) -> bool:
    ended_pid, _status = os.waitpid(pid, os.WNOHANG)
    return ended_pid == pid


def _fork() -> int:
    # The only other threads are the idle pools of BLAS and Arrow, and both prepare for a fork.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        return os.fork()


def _run_kernel(arguments: list[str], folder: str) -> None:
    """Do what ``python -m ipykernel_launcher`` would, when started by Jupyter in a folder."""
    import numpy as np
    import pandas as pd
    from ipykernel.kernelapp import IPKernelApp

    from hearsay_core.parallel.allocator import keep_freed_memory

    os.setsid()  # Jupyter signals a kernel's whole process group.
    os.chdir(folder)
    with open(os.devnull) as nothing:  # noqa: PTH123
        os.dup2(nothing.fileno(), 0)
    keep_freed_memory()
    np.random.seed()  # noqa: NPY002 (or every kernel would draw the same unseeded numbers)
    pd.options.display.max_columns = 20  # Its default in a notebook, which it decides on import.
    sys.argv = ["ipykernel_launcher", *arguments]
    IPKernelApp.launch_instance(parent_handle=os.getppid())
