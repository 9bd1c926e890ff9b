"""Find a checkpoint's files, on disk or on the Hugging Face hub."""

import sys
from contextlib import suppress
from functools import partial
from pathlib import Path

import huggingface_hub

from hearsay_core.errors import HearsayError
from hearsay_core.features.encoder import Encoder

_CHECKPOINT_FILES = ["config.json", "preprocessor_config.json", "model*.safetensors*"]


def checkpoint_folder(checkpoint: Encoder) -> Path:
    """Find a checkpoint's files. A download is announced, and happens only once."""
    if checkpoint.folder:
        return checkpoint.folder
    snapshot = partial(
        huggingface_hub.snapshot_download,
        checkpoint.name,
        revision=checkpoint.revision,
        allow_patterns=_CHECKPOINT_FILES,
    )
    with suppress(OSError, ValueError):
        folder = Path(snapshot(local_files_only=True))
        if any(folder.glob("*.safetensors")):
            return folder
    print(f"Downloading {checkpoint.name} from huggingface.co. This happens once.", file=sys.stderr)
    try:
        return Path(snapshot())
    except (OSError, ValueError) as error:
        raise HearsayError(
            f"Cannot download {checkpoint.name}: {error}\nCheck its name and revision and the "
            "network, or copy the Hugging Face cache (HF_HOME) from a machine that has it."
        ) from None
