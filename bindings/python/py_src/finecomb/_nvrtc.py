"""Finds the NVRTC that pip installed, which lies off the system's search path."""

import os
from importlib.util import find_spec

# Below the namespace package `nvidia`. Version 12 comes first, since 13 starts at sm_75.
_LIBRARIES = (
    "cuda_nvrtc/lib/libnvrtc.so.12",
    "cuda_nvrtc/bin/nvrtc64_120_0.dll",
    "cu13/lib/libnvrtc.so.13",
    "cu13/bin/x86_64/nvrtc64_130_0.dll",
)


def find() -> str | None:
    """Return the library's path, if it is installed."""
    spec = find_spec("nvidia")
    folders = list(spec.submodule_search_locations or ()) if spec else []
    paths = (os.path.join(folder, library) for library in _LIBRARIES for folder in folders)
    return next(filter(os.path.isfile, paths), None)
