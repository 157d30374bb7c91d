#!/usr/bin/env bash
# Installs a wheel in a new Debian root that has neither Qt nor Graphviz, and works there as a user with no rights, in a
# real window. Takes the wheel, and a folder for the root. It needs root's rights itself.
set -euo pipefail
wheel=$(realpath "$1") root=$2
here=$(dirname "${BASH_SOURCE[0]}")

if [[ ! -d $root ]]; then
    mirror=$(apt-get indextargets --format "\$(REPO_URI)" 'Label: Debian' 'Codename: bookworm' | sed -n 1p)
    # The libraries are those that manylinux leaves to the system.
    debootstrap --variant=minbase --include=python3-venv,libglib2.0-0,libx11-6,libx11-xcb1,libsm6,xvfb,xauth,xdotool bookworm "$root.new" "$mirror" >/dev/null
    mv "$root.new" "$root"
fi
if chroot "$root" dpkg-query --show | grep -E '^(libqt|libgvc|graphviz)'; then
    exit 1
fi
rm -rf "$root/home/user"
install -D -t "$root/home/user" "$wheel" "$here/installed.sh"
chown -R nobody "$root/home/user"

# The mount ends with its namespace.
unshare --mount --pid --fork --mount-proc="$root/proc" chroot --userspec=nobody:nogroup "$root" env -i HOME=/home/user PATH=/usr/bin:/bin LANG=C.UTF-8 bash -euo pipefail <<'INSIDE'
cd
python3 -m venv tools
tools/bin/pip install --quiet --no-index ./*.whl
./installed.sh ~/tools
xvfb-run --auto-servernum bash -euc '
    QT_QPA_PLATFORM=wayland WAYLAND_DISPLAY=wayland-0 XDG_SESSION_TYPE=wayland tools/bin/graft 2>errors &
    timeout 30 xdotool search --sync --onlyvisible --name Graft >/dev/null
    kill $!' </dev/null
if grep -iE 'fontconfig|wayland' errors; then
    exit 1
fi
INSIDE
