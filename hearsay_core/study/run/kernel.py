"""The kernels that run the notebooks. Each loads this module as an IPython extension."""

import ctypes
import json
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import psutil
from jupyter_client.connect import KernelConnectionInfo
from jupyter_client.manager import AsyncKernelManager
from jupyter_client.provisioning import LocalProvisioner

from hearsay_core.errors import HearsayError
from hearsay_core.study.run import fork_server
from hearsay_core.study.workspace import SCHEDULED

_EXTENSION = f"--ext={__name__}"
_LAUNCHER = ["-m", "ipykernel_launcher"]
# Like that launcher, this keeps files in the working directory from passing for libraries.
_SERVE = f"import sys; del sys.path[0]; from {fork_server.__name__} import main; main()"
_SET_PARENT_DEATH_SIGNAL = 1


def thread_variables(threads: int) -> dict[str, str]:
    """Return the environment that gives numerical libraries so many threads."""
    return {f"{name}_NUM_THREADS": str(threads) for name in ("OMP", "OPENBLAS", "MKL")}


class Kernels:
    """Starts a new kernel for each notebook. Leaving its ``with`` block kills any that still run.

    Parameters
    ----------
    threads : int
        How many threads a kernel's numerical libraries use, unless the environment says.
    variables : mapping
        Environment variables to set in each kernel.
    fork : bool
        Whether to fork the kernels from a `fork_server`, which pays from the second kernel on.
        Only Linux does so: Windows cannot fork, and the system libraries of macOS forbid it.
    """

    def __init__(self, threads: int, variables: Mapping[str, str], fork: bool = False) -> None:
        os.environ.setdefault("JUPYTER_PREFER_ENV_PATH", "1")  # Use this environment's Python.
        defaults = thread_variables(threads)
        defaults["PYTHONWARNINGS"] = "ignore:IProgress not found"
        self._environment = {**defaults, **os.environ, **variables, SCHEDULED: "1"}
        self._may_fork = fork and sys.platform == "linux"
        self._server: subprocess.Popen[str] | None = None
        self._one_request = threading.Lock()
        self._started: list[psutil.Process] = []
        self._stopped = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.stop()

    def papermill_options(self) -> dict[str, Any]:
        """Give the options that make papermill use one of these kernels."""
        kernels = self

        class Provisioner(LocalProvisioner):
            async def launch_kernel(self, cmd: list[str], **launch: Any) -> KernelConnectionInfo:
                if kernels._may_fork and _is_this_python(cmd) and not self.kernel_spec.env:
                    forked = kernels._fork(cmd[1 + len(_LAUNCHER) :], launch["cwd"])
                    self.process = forked  # type: ignore[assignment]
                    self.pid = self.pgid = forked.pid
                else:
                    await super().launch_kernel(cmd, **launch)
                kernels._keep_track_of(psutil.Process(self.pid))
                return self.connection_info

        class Manager(AsyncKernelManager):
            """Papermill passes on no environment, and a worker's own is shared by all its tasks."""

            async def start_kernel(self, **launch: Any) -> None:  # type: ignore[override]
                self.provisioner = Provisioner(kernel_spec=self.kernel_spec, parent=self)
                await super().start_kernel(**launch, env=dict(kernels._environment))

        arguments = ["--log-level=CRITICAL", "--HistoryManager.hist_file=:memory:", _EXTENSION]
        return {"kernel_manager_class": Manager, "extra_arguments": arguments, "start_timeout": 300}

    def stop(self) -> None:
        """Kill the kernels that still run, and any that another thread is about to start."""
        self._stopped = True
        for process in self._started:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        with self._one_request:
            if self._server:
                self._server.communicate()  # Ends its input, and waits for it.
                self._server = None

    def _keep_track_of(self, process: psutil.Process) -> None:
        self._started.append(process)
        if self._stopped:
            self.stop()

    def _fork(self, arguments: Sequence[str], folder: str) -> "_ForkedProcess":
        with self._one_request:
            if self._server is None:
                self._server = subprocess.Popen(
                    [sys.executable, "-c", _SERVE],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    text=True,
                    env=self._environment,
                    start_new_session=True,  # Ctrl-C is for this process to handle.
                )
            requests, answers = self._server.stdin, self._server.stdout
            assert requests and answers
            with suppress(BrokenPipeError):
                request = {"arguments": arguments, "folder": folder}
                os.write(requests.fileno(), f"{json.dumps(request)}\n".encode())
            answer = answers.readline()
            if not answer:
                raise HearsayError("The process that starts the kernels has died. Run again.")
            return _ForkedProcess(int(answer))


class _ForkedProcess:
    """As much of ``subprocess.Popen`` as Jupyter uses, for a kernel that is not our own child."""

    stdin = stdout = stderr = None

    def __init__(self, pid: int) -> None:
        self.pid = pid
        self._process = psutil.Process(pid)

    def poll(self) -> int | None:
        """Return ``None`` while it runs. Only its parent learns the real exit status."""
        with suppress(psutil.NoSuchProcess):
            if self._process.is_running() and self._process.status() != psutil.STATUS_ZOMBIE:
                return None
        return 0

    wait = poll  # Jupyter waits only once `poll` has said that the process has ended.

    def send_signal(self, number: int) -> None:
        with suppress(psutil.NoSuchProcess):
            self._process.send_signal(number)


def _is_this_python(command: Sequence[str]) -> bool:
    """Whether a command starts this environment's plain kernel. A notebook may name another."""
    same_environment = Path(command[0]).parent == Path(sys.executable).parent
    return same_environment and command[1 : 1 + len(_LAUNCHER)] == _LAUNCHER


def load_ipython_extension(_shell: object) -> None:
    """Die with the parent, since the run's lock is all that keeps a second kernel out of a folder.

    By itself, ipykernel looks for its parent once a second, and not during a long native call.
    """
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)
