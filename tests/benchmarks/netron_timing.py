"""Times Netron in headless Chromium, from its request for a model to the first frame that shows the graph."""

import contextlib
import json
import logging
import os
import select
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import netron

LOOPBACK = "127.0.0.1"
PATIENCE_SECONDS = 180

CHROMIUM_FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    "--window-size=1440,900",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-breakpad",
    "--disable-component-update",
    "--disable-default-apps",
    "--disable-domain-reliability",
    "--disable-extensions",
    "--disable-sync",
    "--no-pings",
    # Whatever the flags above miss has no address to go to.
    "--no-proxy-server",
    f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {LOOPBACK}",
]

# Netron looks up the user's country unless it has this cookie, asks for an update if its date is old, and sends
# telemetry unless its version is 0.0.0. Its body gets the class `default` once the graph is in the page.
PAGE_SCRIPT = """
document.cookie = 'consent=1';
window.drawn = new Promise((resolve, reject) => document.addEventListener('DOMContentLoaded', () => {
    document.querySelector('meta[name=date]').remove();
    document.querySelector('meta[name=version]').content = '0.0.0';
    const finish = () => {
        const request = performance.getEntriesByType('resource').find((entry) => entry.name.includes('/data/'));
        resolve({ seconds: (performance.now() - request.startTime) / 1000,
                  nodes: document.querySelectorAll('.graph-node').length });
    };
    new MutationObserver(() => {
        if (document.body.classList.contains('default'))
            requestAnimationFrame(() => setTimeout(finish));
        else if (document.body.classList.contains('alert'))
            reject(new Error(document.getElementById('message-text').innerText));
    }).observe(document.body, { attributes: true, attributeFilter: ['class'] });
}));
"""


class DevTools:
    """Chromium's DevTools protocol over its pipes: JSON messages, each ended by a NUL."""

    def __init__(self, requests: int, replies: int) -> None:
        self._requests = requests
        self._replies = replies
        self._unread = b""
        self._calls = 0
        self._session: dict[str, str] = {}

    def open_tab(self) -> None:
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", **target, flatten=True)

    def call(self, method: str, **params: object) -> Any:
        self._calls += 1
        request = {"id": self._calls, "method": method, "params": params, **self._session}
        os.write(self._requests, json.dumps(request).encode() + b"\0")
        reply = self.wait_for("id", self._calls)
        if "error" in reply:
            raise RuntimeError(f"Chromium refused {method}: {reply['error']}")
        return reply["result"]

    def wait_for(self, key: str, value: object) -> Any:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            while b"\0" not in self._unread:
                if not select.select([self._replies], [], [], max(deadline - time.monotonic(), 0))[0]:
                    raise RuntimeError(f"Netron did not finish in {PATIENCE_SECONDS} s.")
                if not (received := os.read(self._replies, 1 << 16)):
                    raise RuntimeError("Chromium ended early.")
                self._unread += received
            text, self._unread = self._unread.split(b"\0", 1)
            if (message := json.loads(text)).get(key) == value:
                return message


@contextlib.contextmanager
def chromium() -> Iterator[DevTools]:
    """A browser with an empty profile."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        flags = [*CHROMIUM_FLAGS, f"--user-data-dir={profile}"]
        if os.geteuid() == 0:
            flags.append("--no-sandbox")  # Chromium does not start as root with it.
        # It reads descriptor 3 and writes descriptor 4.
        command = ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", *flags]
        pipe = subprocess.PIPE
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, start_new_session=True) as browser:
            try:
                assert browser.stdin and browser.stdout
                yield DevTools(browser.stdin.fileno(), browser.stdout.fileno())
            finally:
                os.killpg(browser.pid, signal.SIGKILL)


def netron_seconds(model: Path) -> float:
    """Starting the browser and loading Netron's page are not counted."""
    logging.basicConfig(level=logging.WARNING)
    address = netron.start(str(model), address=(LOOPBACK, 0), browse=False)
    try:
        with chromium() as browser:
            browser.open_tab()
            browser.call("Page.enable")
            browser.call("Page.addScriptToEvaluateOnNewDocument", source=PAGE_SCRIPT)
            browser.call("Page.navigate", url=f"http://{LOOPBACK}:{address[1]}/")
            reply = browser.call("Runtime.evaluate", expression="window.drawn", awaitPromise=True, returnByValue=True)
    finally:
        netron.stop(address)
    drawn = reply["result"].get("value")
    if not drawn or not drawn["nodes"]:
        raise RuntimeError(f"Netron did not draw {model}: {reply['result'].get('description', 'it has no nodes')}")
    return float(drawn["seconds"])
