"""The software that a result depends on."""

import platform
from importlib.metadata import version

from osa_bridge import __version__, r
from osa_bridge.results.schema import Engine

_LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn", "numba", "networkx")


def versions(engine: Engine) -> dict[str, str]:
    python = {name: version(name) for name in _LIBRARIES}
    in_r = r.versions() if engine == "r" else {}
    return {"osa_bridge": __version__, "Python": platform.python_version(), **python, **in_r}
