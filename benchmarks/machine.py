"""Describe the hardware that the times come from."""

import platform

import pandas as pd
import psutil
import torch

from hearsay_core import parallel
from hearsay_core.features import device


def machine() -> pd.DataFrame:
    """Return a table with one fact in each row."""
    facts = {
        "system": f"{platform.system()} {platform.machine()}",
        "cores": str(parallel.cores()),
        "memory": f"{psutil.virtual_memory().total / 1e9:.0f} GB",
        "instructions": torch.backends.cpu.get_cpu_capability(),
        "bfloat16": "yes" if torch.cpu._is_avx512_bf16_supported() else "no",
        "device": device.chosen(),
    }
    return pd.Series(facts, name="value").rename_axis("fact").to_frame()
