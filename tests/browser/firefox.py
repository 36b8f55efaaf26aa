"""Drives headless Firefox through Marionette on the loopback, with the standard library alone."""

import json
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

PATIENCE_S = 120
# Firefox picks a free port, and looks up no host.
PREFERENCES = {
    "marionette.port": 0,
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
}


class Firefox:
    def __init__(self) -> None:
        self._profile = Path(tempfile.mkdtemp(prefix="firefox-"))
        (self._profile / "user.js").write_text("".join(
            f"user_pref({json.dumps(key)}, {json.dumps(value)});\n"
            for key, value in PREFERENCES.items()))
        self._process = subprocess.Popen(
            ["firefox-esr", "--headless", "--marionette", "--no-remote", "--profile",
             str(self._profile)], env={"HOME": str(self._profile), "PATH": "/usr/bin:/bin"},
            stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        self._last_id = 0

    def connect(self) -> None:
        port = self._profile / "MarionetteActivePort"
        deadline = time.monotonic() + PATIENCE_S
        while not (port.exists() and port.read_text()):
            if self._process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError("Firefox did not start")
            time.sleep(0.1)
        connection = socket.create_connection(("127.0.0.1", int(port.read_text())), PATIENCE_S)
        self._stream = connection.makefile("rwb")
        self._receive()
        self.call("WebDriver:NewSession")

    def close(self) -> None:
        self._process.terminate()
        self._process.wait()
        shutil.rmtree(self._profile, ignore_errors=True)

    def _receive(self) -> Any:
        length = b""
        while (byte := self._stream.read(1)) != b":":
            if not byte:
                raise RuntimeError("Firefox has stopped answering")
            length += byte
        return json.loads(self._stream.read(int(length)))

    def call(self, command: str, **parameters: Any) -> Any:
        self._last_id += 1
        message = json.dumps([0, self._last_id, command, parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._receive()
        if error:
            raise RuntimeError(f"{command}: {error['message']}")
        return result

    def open(self, path: str) -> None:
        self.call("WebDriver:Navigate", url=Path(path).resolve().as_uri())

    def evaluate(self, expression: str) -> Any:
        """As a script of the page, to see its constants. A promise is waited for."""
        source = f"window.answer = (async () => JSON.stringify(await ({expression}) ?? null))()"
        return json.loads(self.call("WebDriver:ExecuteScript", args=[source], script="""
            const script = document.createElement("script");
            script.textContent = arguments[0];
            document.body.append(script);
            return window.answer;""")["value"])
