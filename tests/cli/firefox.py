"""Drives headless Firefox through Marionette, on a port of its choice."""
import json
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

from browser import PATIENCE

PREFERENCES = {"marionette.port": 0, "network.dns.disabled": True,
               "network.captive-portal-service.enabled": False,
               "network.connectivity-service.enabled": False, "dom.w3c_touch_events.enabled": 1}


class Firefox:
    """One tab, with the methods of `Browser` that a narrow screen's tests need."""

    def __init__(self):
        program = shutil.which("firefox-esr") or shutil.which("firefox")
        if not program:
            raise RuntimeError("these tests need `firefox-esr` or `firefox` on PATH")
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self.folder = Path(self.profile.name)
        (self.folder / "user.js").write_text("".join(
            f'user_pref("{name}", {json.dumps(value)});\n' for name, value in PREFERENCES.items()))
        self.process = subprocess.Popen(
            [program, "--headless", "--marionette", "--no-remote", "--profile", self.folder],
            env={"HOME": self.profile.name, "PATH": "/usr/bin:/bin"},
            stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        with socket.create_connection(("127.0.0.1", self.await_port()), PATIENCE) as connection:
            self.stream = connection.makefile("rwb")
        self.receive()  # Its greeting.
        self.call("WebDriver:NewSession")

    def await_port(self):
        announcement, deadline = self.folder / "MarionetteActivePort", time.monotonic() + PATIENCE
        while not (announcement.exists() and announcement.read_text()):
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.process.kill()
                raise RuntimeError("Firefox did not start")
            time.sleep(0.1)
        return int(announcement.read_text())

    def close(self):
        self.call("Marionette:Quit")
        self.stream.close()
        self.process.wait(PATIENCE)
        self.profile.cleanup()

    def receive(self):
        length = b""
        while (digit := self.stream.read(1)).isdigit():
            length += digit
        if not length:
            raise RuntimeError("Firefox has ended")
        return json.loads(self.stream.read(int(length)))

    def call(self, method, **params):
        command = json.dumps([0, 1, method, params]).encode()
        self.stream.write(b"%d:%s" % (len(command), command))
        self.stream.flush()
        _, _, error, result = self.receive()
        if error:
            raise RuntimeError(f"{method}: {error}")
        return result

    def open(self, path, width):
        """Firefox's window cannot be as narrow as a phone, so the page gets a frame that is."""
        frame = path.with_suffix(".frame.html")
        frame.write_text(f'<!DOCTYPE html><iframe src="{path.name}" width="{width}" height="600">')
        self.call("WebDriver:Navigate", url=frame.as_uri())
        self.call("WebDriver:SwitchToFrame", id=0)

    def evaluate(self, expression):
        return self.call("WebDriver:ExecuteScript", script=f"return {expression}", args=[])["value"]

    def tap(self, x, y):
        self.call("WebDriver:PerformActions", actions=[{
            "type": "pointer", "id": "finger", "parameters": {"pointerType": "touch"},
            "actions": [{"type": "pointerMove", "x": round(x), "y": round(y)},
                        {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}]}])
