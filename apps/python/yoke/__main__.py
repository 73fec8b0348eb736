"""The `yoke` command, which is a program inside this package."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    # Python ignores these, and a program that it becomes would too.
    for number in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(number, signal.SIG_DFL)
    program = Path(__file__).parent / "bin" / "yoke"
    os.execv(program, [str(program), *sys.argv[1:]])


if __name__ == "__main__":
    main()
