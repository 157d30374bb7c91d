"""Starts the programs that this package holds. It has no Python interface."""

import os
import signal
import sys


def _become(name: str) -> None:
    program = os.path.join(os.path.dirname(__file__), "bin", name)
    # Python ignores this signal, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    # Those name the plugins of another Qt, such as OpenCV's or conda's, which would not load.
    foreign = ("QT_PLUGIN_PATH", "QT_QPA_PLATFORM_PLUGIN_PATH")
    os.execve(program, [name, *sys.argv[1:]], {key: text for key, text in os.environ.items() if key not in foreign})


def window() -> None:
    _become("graft")


def command_line() -> None:
    _become("graft-cli")
