"""Excerpts of public files, listed in a manifest and downloaded into a cache when needed."""

import os
from pathlib import Path
from typing import Literal
from urllib.parse import quote

import pandas as pd
import platformdirs
from pydantic import BaseModel, ValidationError, field_validator

from hearsay_core.corpora import Corpus, Listing
from hearsay_core.corpora._clips import complete
from hearsay_core.corpora._download import Excerpt, Source, download
from hearsay_core.errors import HearsayError, examples
from hearsay_core.settings import locate
from hearsay_core.store import lock, table_key, write_text
from hearsay_core.tables import parse_labels, read_table, refuse_repeats

RENAMED = {"role": "subset", "source_codec": "codec", "repo": "source", "corpus": "voice_corpus"}
ADDRESS = ["repo", "commit", "path"]
RECIPE = ["sha256", "start", "samples"]
FORMS = {"id": r"\w[\w.-]*", "sha256": "[0-9a-fA-F]{64}", "start": r"\d+", "samples": r"[1-9]\d*"}
LOST_FILE = "unavailable.json"
GITHUB_FILE = "https://raw.githubusercontent.com/{repo}/{commit}/{path}"
GITHUB_ARCHIVE = "https://github.com/{repo}/archive/{commit}.tar.gz"


class Lost(BaseModel):
    """The sources that are not asked for again: a reason for each URL."""

    version: Literal[1] = 1
    reasons: dict[str, str] = {}


class Excerpts(Corpus):
    """A manifest of excerpts, each cut from a file in a Git repository at a pinned commit."""

    PINNED = True

    manifest: str
    """The table of excerpts."""
    cache_variable: str = "HEARSAY_FIELD_AUDIO"
    """The environment variable that names the clips' folder; unset, the user's cache is used."""
    url: str = GITHUB_FILE
    """Where a source file is."""
    lfs_url: str = "https://media.githubusercontent.com/media/{repo}/{commit}/{path}"
    """Where a source file is when ``url`` gives a Git LFS pointer."""
    archive_url: str | None = None
    """Where a tar archive of a whole commit is, or "" for none. By default it is GitHub's, unless
    ``url`` was changed."""

    @field_validator("url", "lfs_url")
    @classmethod
    def _check_template(cls, template: str) -> str:
        try:
            template.format_map(dict.fromkeys(ADDRESS, ""))
        except (LookupError, ValueError, AttributeError):
            raise ValueError("the placeholders are {repo}, {commit} and {path}") from None
        return template

    @field_validator("archive_url")
    @classmethod
    def _check_archive_template(cls, template: str | None) -> str | None:
        if template and "{path}" in cls._check_template(template):
            raise ValueError("an archive holds a whole commit, so its address has no {path}")
        return template

    def archive_template(self) -> str:
        """Return where archives are, or "". Whoever names a mirror is not sent to GitHub."""
        if self.archive_url is not None:
            return self.archive_url
        return GITHUB_ARCHIVE if self.url == GITHUB_FILE else ""

    def manifests(self, folder: Path) -> list[Path]:
        return [locate(folder, self.manifest)]

    def must_download(self, folder: Path) -> bool:
        _, cache, excerpts = self._listed(folder)
        return bool(_wanted(cache, excerpts))

    def read(self, folder: Path) -> Listing:
        rows, cache, excerpts = self._listed(folder)
        self._fill(cache, excerpts)
        clips = rows.drop(columns=["commit", *RECIPE]).rename(columns=RENAMED)
        clips["path"] = [str(excerpt.target) for excerpt in excerpts]
        return Listing(complete(clips), self._notes(cache, excerpts, clips))

    def _listed(self, folder: Path) -> tuple[pd.DataFrame, Path, list[Excerpt]]:
        rows = _read_manifest(locate(folder, self.manifest))
        cache = self._cache(rows)
        return rows, cache, [self._excerpt(row, cache) for row in rows.to_dict("records")]

    def _cache(self, rows: pd.DataFrame) -> Path:
        if named := os.environ.get(self.cache_variable):
            return Path(named).expanduser().resolve()
        # Two manifests may use the same ids for different audio.
        return platformdirs.user_cache_path("hearsay") / table_key(rows[["id", *RECIPE]])

    def _excerpt(self, row: dict[str, str], cache: Path) -> Excerpt:
        address = {part: quote(row[part]) for part in ADDRESS}
        source = Source(
            url=self.url.format_map(address),
            lfs_url=self.lfs_url.format_map(address),
            archive_url=self.archive_template().format_map(address),
            path=row["path"],
            sha256=row["sha256"].lower(),
        )
        return Excerpt(source, int(row["start"]), int(row["samples"]), cache / f"{row['id']}.flac")

    def _fill(self, cache: Path, excerpts: list[Excerpt]) -> None:
        if not _wanted(cache, excerpts):
            return  # Before the lock, which a read-only cache cannot give.
        try:
            with lock(cache / LOST_FILE):
                if wanted := _wanted(cache, excerpts):
                    _remember(cache, download(wanted), excerpts)
        except (HearsayError, OSError) as error:
            raise HearsayError(
                f"{len(_wanted(cache, excerpts)):,} of {len(excerpts):,} clips are not in {cache} "
                f"and could not be downloaded: {error}. Run again to resume, or set "
                f"{self.cache_variable} to a folder that holds the clips."
            ) from None

    def _notes(self, cache: Path, excerpts: list[Excerpt], clips: pd.DataFrame) -> list[str]:
        reasons = _lost(cache)
        lost = clips.assign(
            reason=[None if each.target.exists() else reasons[each.source.url] for each in excerpts]
        )
        return [
            f"{len(rows):,} of {len(clips):,} clips ({(rows['label'] == 'real').sum():,} real, "
            f"{(rows['label'] == 'fake').sum():,} fake) have no audio (source {reason}): "
            f"{examples(rows['id'])}. To ask again, delete {LOST_FILE} in the clips' folder "
            f"(${self.cache_variable}, or `hearsay` in the user's cache)."
            for reason, rows in lost.groupby("reason")
        ]


def _read_manifest(path: Path) -> pd.DataFrame:
    required = ["id", "label", *ADDRESS, *RECIPE]
    rows = read_table(path, dict.fromkeys([*required, *RENAMED], ()), required)
    refuse_repeats(rows["id"])
    for column, form in FORMS.items():
        valid = rows[column].str.fullmatch(form)
        if not valid.all():
            line = valid.idxmin()
            raise HearsayError(f"{path}, line {line}: {rows[column][line]!r} is no valid {column}.")
    return rows.assign(label=parse_labels(rows["label"]))


def _lost(cache: Path) -> dict[str, str]:
    try:
        return Lost.model_validate_json((cache / LOST_FILE).read_bytes()).reasons
    except (OSError, ValidationError):
        return {}


def _wanted(cache: Path, excerpts: list[Excerpt]) -> list[Excerpt]:
    lost = _lost(cache)
    return [each for each in excerpts if each.source.url not in lost and not each.target.exists()]


def _remember(cache: Path, newly_lost: dict[str, str], excerpts: list[Excerpt]) -> None:
    if len(newly_lost) > len(excerpts) / 2:
        url, reason = min(newly_lost.items())
        raise HearsayError(
            f"most sources seem lost, as {url} ({reason}); check the network and the `url` setting"
        )
    if newly_lost:
        record = Lost(reasons=_lost(cache) | newly_lost)
        write_text(cache / LOST_FILE, record.model_dump_json(indent=1))


KIND = Excerpts
