"""Starts the programs that this package holds. It has no Python interface."""

from __future__ import annotations

import os
import signal
import sys

_FOLDER = os.path.dirname(__file__)


def _environment() -> dict[str, str]:
    """The user's, without what is meant for another Qt."""
    environment = dict(os.environ)
    # The plugins of OpenCV or of conda would not load.
    for name in ("QT_PLUGIN_PATH", "QT_QPA_PLATFORM_PLUGIN_PATH"):
        environment.pop(name, None)
    # Wayland desktops ask for a platform that the wheel lacks, and Qt would abort.
    if not environment.get("QT_QPA_PLATFORM", "xcb").startswith(("xcb", "offscreen")):
        del environment["QT_QPA_PLATFORM"]
    if environment.get("DISPLAY"):
        environment.setdefault("QT_QPA_PLATFORM", "xcb")
    else:
        environment.pop("WAYLAND_DISPLAY", None)
    # Servers and containers have none, and the wheel brings its fonts.
    if not os.path.exists("/etc/fonts/fonts.conf"):
        environment.setdefault("FONTCONFIG_FILE", os.path.join(_FOLDER, "fonts.conf"))
    return environment


def _become(name: str) -> None:
    # Python ignores this signal, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execve(os.path.join(_FOLDER, "bin", name), [name, *sys.argv[1:]], _environment())


def window() -> None:
    _become("graft")


def command_line() -> None:
    _become("graft-cli")
