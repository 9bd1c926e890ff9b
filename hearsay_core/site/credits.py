"""Directives that credit the publishers of excerpts, from the manifest that lists them."""

from urllib.parse import quote

import pandas as pd
from docutils import nodes

from hearsay_core.site.build import Build, CheckedDirective
from hearsay_core.site.directives import RECORDED
from hearsay_core.site.settings_table import Words, table
from hearsay_core.tables import parse_labels, read_table

_COLUMNS = ("repo", "commit", "role", "label", "licence")


class Licences(CheckedDirective):
    """A manifest's clips, counted by licence and role."""

    def make(self, build: Build, argument: str) -> list[nodes.Node]:
        clips = _read(build, argument)
        counts = pd.crosstab(clips["licence"], clips["role"]).loc[
            clips["licence"].value_counts().index, clips["role"].value_counts().index
        ]
        rows = [[str(name), *(f"{count:,}" for count in row)] for name, row in counts.iterrows()]
        return [_block(table(["Licence", *counts.columns], rows), argument)]


class Publishers(CheckedDirective):
    """A manifest's repositories, each linked at its pinned commit."""

    def make(self, build: Build, argument: str) -> list[nodes.Node]:
        listed = _read(build, argument).sort_values("repo", key=lambda names: names.str.casefold())
        rows: list[list[Words]] = []
        for (repo, commit), clips in listed.groupby(["repo", "commit"], sort=False):
            address = quote(f"https://github.com/{repo}/tree/{commit}", safe=":/")
            words = [", ".join(sorted(set(clips[column]))) for column in ("licence", "role")]
            counts = [f"{(clips['label'] == label).sum():,}" for label in ("real", "fake")]
            rows.append([[nodes.reference("", str(repo), refuri=address)], *words, *counts])
        return [_block(table(["Repository", "Licence", "Role", "Real", "Fake"], rows), argument)]


def _read(build: Build, manifest: str) -> pd.DataFrame:
    clips = read_table(build.workspace / manifest, dict.fromkeys(_COLUMNS, ()), _COLUMNS)
    return clips.assign(label=parse_labels(clips["label"]))


def _block(counted: nodes.table, manifest: str) -> nodes.container:
    source = nodes.paragraph("", f"Clips, counted from {manifest}", classes=["hs-source"])
    return nodes.container("", counted, source, classes=[RECORDED])
