"""Starts the servers of a build. BIN_DIR names its bin folder."""

import os
import re
import resource
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

BIN_DIR = Path(os.environ["BIN_DIR"])
PATIENCE = 60


def is_sanitized(program):
    return re.search(rb"__[at]san_init", (BIN_DIR / program).read_bytes()) is not None


def eventually(condition):
    """Returns the first true result."""
    give_up = time.monotonic() + PATIENCE
    while not (result := condition()):
        if time.monotonic() > give_up:
            raise AssertionError("the condition never came true")
        time.sleep(0.05)
    return result


class Server:
    """A program that prints where it listens. Unless a test stops it, it must still be well at the end."""

    def __init__(self, test, program, *arguments, descriptors=None):
        def limit_descriptors():
            resource.setrlimit(resource.RLIMIT_NOFILE, (descriptors, descriptors))

        self.test = test
        self.errors = test.enterContext(tempfile.TemporaryFile("w+", errors="replace"))
        self.process = test.enterContext(subprocess.Popen(
            [BIN_DIR / program, *arguments], stdout=subprocess.PIPE, stderr=self.errors, text=True,
            preexec_fn=limit_descriptors if descriptors else None))
        test.addCleanup(self.process.kill)
        self.host, port = re.search(r"([\d.]+):(\d+)", self.process.stdout.readline()).groups()
        self.port = int(port)
        self.url = f"http://{self.host}:{self.port}"
        self.stopped = False
        test.addCleanup(lambda: self.stopped or self.stop())

    def connect(self, receive_buffer=None):
        client = self.test.enterContext(socket.socket())
        client.settimeout(PATIENCE)
        if receive_buffer:
            client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, receive_buffer)
        client.connect((self.host, self.port))
        return client

    def send_raw(self, request):
        """Returns all that comes back."""
        client = self.connect()
        client.sendall(request)
        client.shutdown(socket.SHUT_WR)
        with client.makefile("rb") as reply:
            return reply.read()

    def descriptors(self):
        return len(os.listdir(f"/proc/{self.process.pid}/fd"))

    def log(self):
        return os.pread(self.errors.fileno(), 1 << 20, 0).decode(errors="replace")

    def stop(self, how=signal.SIGTERM):
        """Returns the rest of its output."""
        self.stopped = True
        self.process.send_signal(how)
        self.test.assertEqual(self.process.wait(PATIENCE), 0, self.log())
        return self.process.stdout.read()


def main(*needs):
    """Runs the calling script's tests, unless a program that they need is missing."""
    if missing := [name for name in needs if not shutil.which(name) and not (BIN_DIR / name).exists()]:
        print("Skipped, for lack of", *missing)
        sys.exit(77)
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    unittest.main()
