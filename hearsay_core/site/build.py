"""What one build knows, and how roles and directives report a problem that must fail it."""

from dataclasses import dataclass, field
from pathlib import Path

from docutils import nodes
from pydantic import RootModel
from sphinx.environment import BuildEnvironment
from sphinx.util.docutils import SphinxDirective, SphinxRole

from hearsay_core.errors import HearsayError
from hearsay_core.settings import Settings
from hearsay_core.site.catalogue import Catalogue


class Citation(Settings):
    """A work whose figures the site quotes."""

    text: str
    url: str = ""


class Citations(RootModel[dict[str, Citation]]):
    """The book's ``citations.yml``."""


@dataclass
class Build:
    """The state of one build. Problems are collected, so that one run names them all."""

    workspace: Path
    catalogue: Catalogue
    citations: dict[str, Citation]
    definitions: dict[str, str] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


def build_of(env: BuildEnvironment) -> Build:
    """Return the state that the extension keeps on Sphinx's environment."""
    return vars(env)["hearsay"]


def link(env: BuildEnvironment, page: str, anchor: str = "") -> str:
    """Return the address of a page, from the page being read."""
    return env.app.builder.get_relative_uri(env.docname, page) + (f"#{anchor}" if anchor else "")


class CheckedRole(SphinxRole):
    """A role that fails the build by raising `HearsayError` from `make`."""

    def make(self, build: Build, text: str) -> nodes.Node:
        raise NotImplementedError

    def run(self) -> tuple[list[nodes.Node], list[nodes.system_message]]:
        build = build_of(self.env)
        try:
            return [self.make(build, " ".join(self.text.split()))], []
        except HearsayError as error:
            build.problems.append(f"{self.get_location()}: {{{self.name}}}`{self.text}`: {error}")
            return [], []


class CheckedDirective(SphinxDirective):
    """A directive of one argument that fails the build by raising `HearsayError` from `make`."""

    required_arguments = 1
    final_argument_whitespace = True

    def make(self, build: Build, argument: str) -> list[nodes.Node]:
        raise NotImplementedError

    def run(self) -> list[nodes.Node]:
        build = build_of(self.env)
        try:
            return self.make(build, self.arguments[0])
        except HearsayError as error:
            build.problems.append(f"{self.get_location()}: {{{self.name}}}: {error}")
            return []
