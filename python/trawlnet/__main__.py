"""The `trawlnet` command."""

import signal
import sys

from . import _native


def main() -> None:
    # Python's own handler would only note the signal, for a moment that never comes.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_native.command(["trawlnet", *sys.argv[1:]]))


if __name__ == "__main__":
    main()
