"""Fetch source files, check them, and store excerpts of them.

Hosts limit requests, so a repository from which many files are wanted is read as one archive.
Whatever the archive does not deliver is then asked for file by file.
"""

import hashlib
import io
import tarfile
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
import urllib3
from tqdm import tqdm

from hearsay_core.audio import RATE
from hearsay_core.audio.decode import decode
from hearsay_core.audio.opening import UnreadableError
from hearsay_core.corpora._client import Client, NoAnswerError
from hearsay_core.errors import HearsayError
from hearsay_core.store import atomic

WORKERS = 8
LEAST_FILES_FOR_ARCHIVE = 5
ARCHIVE_BYTES_PER_FILE = 5_000_000  # For each file wanted: a huge repository is not read whole.
GONE = (404, 410, 451)
LFS_POINTER = b"version https://git-lfs.github.com/spec/"


@dataclass(frozen=True)
class Source:
    """Where a file of a repository can be had, and the digest of its content."""

    url: str
    lfs_url: str
    archive_url: str
    """Empty if no archive is known."""
    path: str
    """Within the repository."""
    sha256: str

    def is_content(self, content: bytes) -> bool:
        """Say whether these bytes are the file that the manifest describes."""
        return hashlib.sha256(content).hexdigest() == self.sha256


@dataclass(frozen=True)
class Excerpt:
    """Which samples of a source to keep, and where to put them."""

    source: Source
    start: int
    samples: int
    target: Path


def download(excerpts: list[Excerpt]) -> dict[str, str]:
    """Store the excerpts, and return why each lost source is lost, by its URL.

    A failure that may pass stops the download at once; the excerpts stored by then are kept.
    """
    with (
        tqdm(desc="Downloading", total=len(excerpts), unit="clip") as progress,
        ThreadPoolExecutor(WORKERS) as pool,
        # Closed before the pool waits for its threads, which makes them all give up.
        closing(Client(WORKERS)) as client,
    ):
        work = _Download(excerpts, client, progress)
        for job in as_completed([pool.submit(work.read_archive, url) for url in work.archives()]):
            job.result()
        for job in as_completed([pool.submit(work.fetch, one) for one in list(work.pending)]):
            job.result()
    return work.lost


class _Download:
    """What is still wanted and what is lost. Only one thread at a time works on a source."""

    def __init__(self, excerpts: list[Excerpt], client: Client, progress: tqdm) -> None:
        self.client, self.progress = client, progress
        self.lost: dict[str, str] = {}
        self.in_lfs: set[Source] = set()
        self.pending: dict[Source, list[Excerpt]] = defaultdict(list)
        self.in_archive: dict[str, dict[str, Source]] = defaultdict(dict)
        for excerpt in excerpts:
            source = excerpt.source
            self.pending[source].append(excerpt)
            self.in_archive[source.archive_url][source.path] = source

    def archives(self) -> list[str]:
        """List the archives that are worth a request."""
        return [
            url
            for url, sources in self.in_archive.items()
            if url and len(sources) >= LEAST_FILES_FOR_ARCHIVE
        ]

    def read_archive(self, url: str) -> None:
        """Store what an archive holds intact. It never decides that a source is lost."""
        sources = self.in_archive[url]
        for path, content in _archived_files(self.client, url, set(sources)):
            if content.startswith(LFS_POINTER):
                self.in_lfs.add(sources[path])
            elif sources[path].is_content(content):
                self._store(sources[path], content)

    def fetch(self, source: Source) -> None:
        """Ask for one source by itself."""
        content = LFS_POINTER if source in self.in_lfs else _file(self.client, source.url)
        if content and content.startswith(LFS_POINTER):
            content = _file(self.client, source.lfs_url)
        if content is None:
            self._finish(source, "vanished")
        elif not source.is_content(content):
            self._finish(source, "changed")
        else:
            self._store(source, content)

    def _store(self, source: Source, content: bytes) -> None:
        try:
            samples = decode(io.BytesIO(content), plain_average=True)
        except UnreadableError:
            self._finish(source, "undecodable")
            return
        why_lost = ""
        for excerpt in self.pending[source]:
            cut = samples[excerpt.start : excerpt.start + excerpt.samples]
            if len(cut) < excerpt.samples:
                why_lost = "shorter than the excerpt"
                continue
            pcm = np.clip(np.rint(cut * 32768), -32768, 32767).astype(np.int16)
            with atomic(excerpt.target) as partial:
                soundfile.write(partial, pcm, RATE, compression_level=1.0)
        self._finish(source, why_lost)

    def _finish(self, source: Source, why_lost: str) -> None:
        if why_lost:
            self.lost[source.url] = why_lost
        self.progress.update(len(self.pending.pop(source)))


def _archived_files(client: Client, url: str, paths: set[str]) -> Iterator[tuple[str, bytes]]:
    """Stream a tar archive and yield the wanted files, until it ends, fails or proves too large."""
    most_bytes, wanted = ARCHIVE_BYTES_PER_FILE * len(paths), set(paths)
    try:
        with client.get(url, stream=True) as response:
            if not response.ok:
                return
            response.raw.decode_content = True
            with tarfile.open(fileobj=response.raw, mode="r|*") as archive:
                for member in archive:
                    if member.offset_data + member.size > most_bytes or client.closed.is_set():
                        return
                    path = member.name.partition("/")[2]  # All lies in one top folder.
                    file = archive.extractfile(member) if member.isfile() else None
                    if file and path in wanted:
                        yield path, file.read()
                        wanted.remove(path)
                    if not wanted:
                        return
    except (NoAnswerError, tarfile.TarError, urllib3.exceptions.HTTPError):
        return


def _file(client: Client, url: str) -> bytes | None:
    """Return a file's content, or None if the server says that it is gone."""
    response = client.get(url)
    if response.status_code in GONE:
        return None
    if not response.ok:
        raise HearsayError(f"{url} answered {response.status_code} {response.reason}")
    # A network's sign-in page must not be recorded as a changed source.
    if response.headers.get("Content-Type", "").startswith("text/html"):
        raise HearsayError(f"{url} gave a web page instead of audio")
    return response.content
