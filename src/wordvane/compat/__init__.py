"""Adapters with the interfaces of gensim and fastText."""

import importlib
import importlib.metadata
import os
import pkgutil
import sys
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

from wordvane.utils.progress import warn

# The release of each package whose interface its adapter has.
INTERFACE_VERSIONS = {"gensim": "4.4.0", "fasttext": "0.9.3"}


def install() -> None:
    """Make `import gensim` and `import fasttext` give the adapters, in this process.

    `importlib.metadata.version` then reports the releases whose interfaces they have. Call this
    before importing a package that uses them: a module that has already imported an original keeps
    it, and a warning says so. Repeated calls have no further effect.
    """
    for package_name in INTERFACE_VERSIONS:
        adapter = importlib.import_module(f"{__name__}.{package_name}")
        if sys.modules.get(package_name) not in (None, adapter):
            warn(
                f"{package_name} was imported before install(), "
                "so the modules that imported it keep the original"
            )
            for name in [name for name in sys.modules if name.split(".")[0] == package_name]:
                del sys.modules[name]
        # Without an alias, a submodule would be executed again under its second name.
        for module in _import_module_tree(adapter):
            sys.modules[module.__name__.removeprefix(f"{__name__}.")] = module
    if _DISTRIBUTION_FINDER not in sys.meta_path:
        sys.meta_path.insert(0, _DISTRIBUTION_FINDER)


def _import_module_tree(root: ModuleType) -> Iterator[ModuleType]:
    yield root
    for module in pkgutil.walk_packages(getattr(root, "__path__", []), f"{root.__name__}."):
        yield importlib.import_module(module.name)


class _AdapterDistribution(importlib.metadata.Distribution):
    """The metadata of an adapter, under the name of its original."""

    def __init__(self, package_name: str) -> None:
        self._package_name = package_name

    def read_text(self, filename: str) -> str | None:
        name, version = self._package_name, INTERFACE_VERSIONS[self._package_name]
        metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
        return metadata if filename == "METADATA" else None

    def locate_file(self, path: str | os.PathLike[str]) -> Path:
        return Path(__file__).parent / path


class _AdapterDistributionFinder(importlib.metadata.DistributionFinder):
    """A finder that answers only for metadata requested by name, and imports nothing."""

    def find_spec(self, *arguments: object) -> None:
        return None

    def find_distributions(
        self, context: importlib.metadata.DistributionFinder.Context | None = None
    ) -> list[importlib.metadata.Distribution]:
        name = (context.name or "").lower() if context else ""
        return [_AdapterDistribution(name)] if name in INTERFACE_VERSIONS else []


_DISTRIBUTION_FINDER = _AdapterDistributionFinder()
