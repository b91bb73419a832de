"""Runs one field's benchmark. A field is a module of this package with `main(argv)`."""

import importlib
import os
import pkgutil
import sys

import bench
from bench.harness import describe_machine


def main() -> None:
    modules = {module.name for module in pkgutil.iter_modules(bench.__path__)}
    fields = sorted(modules - {"__main__", "harness"})
    if len(sys.argv) < 2 or sys.argv[1] not in fields:
        sys.exit(f"usage: python -m bench {{{','.join(fields)}}} [--help] [CASE ...]")
    # The brute-force checks have threads of their own, and NumPy reads this when it is imported.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    print(describe_machine(), flush=True)
    importlib.import_module(f"bench.{sys.argv[1]}").main(sys.argv[2:])


main()
