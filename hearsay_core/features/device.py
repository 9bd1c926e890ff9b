"""What this machine runs a network on, and the one way in which networks are called."""

import os
import re
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TypeVar

from hearsay_core.errors import HearsayError, unknown

T = TypeVar("T")
R = TypeVar("R")
SETTING = "HEARSAY_DEVICE"
_GPU_FILES = ("/dev/nvidiactl", "/dev/kfd", "/dev/dxg")
"""By which Linux offers a GPU: NVIDIA's, AMD's, and any under WSL."""
_GPU_THREAD = "hearsay-gpu"
_gpu = ThreadPoolExecutor(1, _GPU_THREAD)


def chosen() -> str:
    """Name the device as PyTorch does. Unless it is set, that is CUDA if present, and never MPS."""
    return _resolved(os.environ.get(SETTING, "").strip().lower() or "auto")


@cache
def _resolved(setting: str) -> str:
    if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", setting):
        raise HearsayError(unknown(SETTING, setting, ["auto", "cpu", "cuda", "cuda:1", "mps"]))
    # Every notebook asks, and importing torch takes seconds.
    may_have_gpu = sys.platform != "linux" or any(Path(file).exists() for file in _GPU_FILES)
    if setting == "cpu" or (setting == "auto" and not may_have_gpu):
        return "cpu"
    import torch

    if setting == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    has_cuda = int(setting.partition(":")[2] or 0) < torch.cuda.device_count()
    if not (torch.backends.mps.is_available() if setting == "mps" else has_cuda):
        raise HearsayError(f"{SETTING} is {setting}, but PyTorch finds no such device.")
    return setting


def kind() -> str:
    """Return ``cpu``, ``cuda`` or ``mps``."""
    return chosen().partition(":")[0]


def has_bfloat16() -> bool:
    """Say whether the device computes in bfloat16 natively."""
    if kind() == "cpu" and sys.platform == "linux":
        return "avx512_bf16" in Path("/proc/cpuinfo").read_text()
    import torch

    if kind() == "cuda":
        return call(lambda: torch.cuda.is_bf16_supported(including_emulation=False))
    return kind() == "cpu" and torch.cpu._is_avx512_bf16_supported()


def call(work: Callable[[], R]) -> R:
    """Run PyTorch code: on a GPU from its one thread, and otherwise here on one core.

    MPS crashes when several threads call it, and on CUDA their batches would share the memory.
    """
    if kind() != "cpu" and not threading.current_thread().name.startswith(_GPU_THREAD):
        return _gpu.submit(lambda: call(work)).result()
    with one_core():
        return work()


def in_batches(run: Callable[[Sequence[T]], Sequence[R]], items: Sequence[T], size: int) -> list[R]:
    """`call` a function on so many items at a time, or on fewer once memory has run out."""
    found: list[R] = []
    while batch := items[len(found) : len(found) + size]:
        try:
            found += call(lambda: run(batch))
        except RuntimeError as error:  # MPS has no error class of its own for this.
            if len(batch) == 1 or "out of memory" not in str(error).lower():
                raise
            size = len(batch) // 2
    return found


class _Callers:
    lock = threading.Lock()
    count = 0
    threads_before = 1


@contextmanager
def one_core() -> Iterator[None]:
    """We run a thread a core, which is faster than splitting each product, and rounds alike.

    The last to leave puts back the setting of the program that called us.
    """
    import torch

    with _Callers.lock:
        threads = torch.get_num_threads()  # This also makes a new thread take up the setting.
        if not _Callers.count:
            _Callers.threads_before = threads
        _Callers.count += 1
        torch.set_num_threads(1)
    try:
        yield
    finally:
        with _Callers.lock:
            _Callers.count -= 1
            if not _Callers.count:
                torch.set_num_threads(_Callers.threads_before)
