"""The `finecomb` command."""

import signal
import sys

from finecomb import _native


def main() -> int:
    """Run the command line and return its exit status."""
    # Python's own handler would wait for the command to end.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.main(sys.argv)


if __name__ == "__main__":
    sys.exit(main())
