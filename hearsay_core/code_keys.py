"""Digest code, so that a change outdates just the results that it can reach."""

import ast
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from hearsay_core import store

_PACKAGE = Path(__file__).parent
_PLUMBING = {
    "",
    "detectors",
    "errors",
    "settings",
    "store",
    "code_keys",
    "parallel",
    "cluster",
    "study",
    "record",
}
"""These compute nothing: what they read reaches the keys as data."""


def code_key(*modules: str) -> str:
    """Digest the core's modules of these names, and all that they import from the core."""
    reached: set[Path] = set()
    waiting = [path for module in modules if (path := _file(module))]
    while waiting:
        if (path := waiting.pop()) not in reached:
            reached.add(path)
            waiting += filter(None, map(_file, _parse(path)[1]))
    return store.key(sorted(_parse(path)[0] for path in reached))


def source_key(source: str) -> str:
    """Digest a script and what it imports from the core."""
    return store.key(source, code_key(*_imports(ast.parse(source))))


@cache
def _file(module: str) -> Path | None:
    package, _, inside = module.partition(".")
    if package != _PACKAGE.name or inside in _PLUMBING:
        return None
    stem = _PACKAGE.joinpath(*inside.split("."))
    return next(filter(Path.is_file, [stem.with_suffix(".py"), stem / "__init__.py"]), None)


@cache
def _parse(path: Path) -> tuple[str, list[str]]:
    """Digest a module without its layout, comments and docstrings, and list its imports."""
    tree = ast.parse(path.read_bytes())
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value.value = None
    imports = list(_imports(tree))
    if path.stem == "__init__" and "importlib.import_module" in imports:
        # A package that imports its modules by name may reach any of them.
        package = ".".join(path.parent.relative_to(_PACKAGE.parent).parts)
        imports += [f"{package}.{module.stem}" for module in path.parent.glob("*.py")]
    return store.key(ast.dump(tree)), imports


def _imports(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
