"""Find a checkpoint of the Hugging Face hub: in the local cache if it is there, or else online.

The hub's client is imported only when it is needed, which scoring with a converted encoder is not.
"""

import re
import sys
import time
from collections.abc import Generator
from contextlib import suppress
from pathlib import Path

from hearsay_core.errors import HearsayError

_CONFIG_FILES = ["config.json"]
_CHECKPOINT_FILES = [*_CONFIG_FILES, "preprocessor_config.json", "model*.safetensors*"]
_TRIES_WITHOUT_PROGRESS, _PAUSE_SECONDS, _TIMEOUT_SECONDS = 3, 1, 30
_CHUNK_BYTES = 1 << 18


def commit(name: str, revision: str | None) -> str:
    """Return the commit of a branch or tag, or of the main branch, and download no weights.

    The cache is asked first, so a branch stays at the commit that this machine last fetched.
    """
    if revision and re.fullmatch("[0-9a-f]{40}", revision):
        return revision
    folder = cached_folder(name, revision, _CONFIG_FILES) or _download(
        name, revision, _CONFIG_FILES
    )
    return folder.name  # The cache names each snapshot by its commit.


def checkpoint_folder(name: str, revision: str | None) -> Path:
    """Return the folder of a checkpoint's files. A download is announced, and happens only once."""
    folder = cached_folder(name, revision)
    if folder and any(folder.glob("*.safetensors")):
        return folder
    print(f"Downloading {name} from huggingface.co. This happens once.", file=sys.stderr)
    folder = _download(name, revision, _CHECKPOINT_FILES)
    if not any(folder.glob("*.safetensors")):
        raise HearsayError(
            f"{name} has no safetensors weights, and HEARSAY loads no pickles. If you trust it, "
            "convert it once and name the folder: see 'Fetch the encoder, once' in the guide to "
            "the public corpora."
        )
    return folder


def cached_folder(
    name: str, revision: str | None, files: list[str] = _CHECKPOINT_FILES
) -> Path | None:
    """Return a checkpoint's folder in the hub's cache, if it has one."""
    import huggingface_hub

    with suppress(OSError, ValueError):
        return Path(
            huggingface_hub.snapshot_download(
                name, revision=revision, allow_patterns=files, local_files_only=True
            )
        )
    return None


def byte_range(
    name: str, revision: str | None, file: str, start: int, stop: int
) -> Generator[bytes, None, None]:
    """Yield part of a checkpoint's file, and take a dropped connection up where it broke."""
    import huggingface_hub
    import requests

    if huggingface_hub.constants.HF_HUB_OFFLINE:
        raise _cannot_download(name, revision, "HF_HUB_OFFLINE is set.")
    url, failures = huggingface_hub.hf_hub_url(name, file, revision=revision), 0
    while start < stop:
        headers = huggingface_hub.utils.build_hf_headers() | {"Accept-Encoding": "identity"}
        headers["Range"] = f"bytes={start}-{stop - 1}"
        problem: object = "the connection closed early."
        try:
            with requests.get(url, headers=headers, stream=True, timeout=_TIMEOUT_SECONDS) as reply:
                reply.raise_for_status()
                if reply.status_code != requests.codes.partial_content:
                    raise _cannot_download(name, revision, "the server sends no part of a file.")
                for chunk in reply.iter_content(_CHUNK_BYTES):
                    start, failures = start + len(chunk), 0
                    yield chunk
        except requests.RequestException as error:
            problem = error
        if start < stop:
            if (failures := failures + 1) == _TRIES_WITHOUT_PROGRESS:
                raise _cannot_download(name, revision, problem)
            time.sleep(_PAUSE_SECONDS * failures)


def _download(name: str, revision: str | None, files: list[str]) -> Path:
    import huggingface_hub

    try:
        folder = huggingface_hub.snapshot_download(name, revision=revision, allow_patterns=files)
    except Exception as error:  # The errors of its HTTP client and of Xet share no narrower class.
        raise _cannot_download(name, revision, error) from None
    return Path(folder)


def _cannot_download(name: str, revision: str | None, problem: object) -> HearsayError:
    return HearsayError(
        f"Cannot download {name} at revision {revision or 'main'}: {problem}\nCheck the name, the "
        "network and any proxy, and run this again: what has arrived is kept. Or copy the Hugging "
        "Face cache (HF_HOME) from a machine that has it."
    )
