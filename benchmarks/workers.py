"""The peers' processes: one for each runtime, kept warm, and killed to cut a slow call."""

import json
import os
import queue
import subprocess
import sys
import threading
from typing import NamedTuple

from .data import ROOT


class Peer(NamedTuple):
    runtime: str
    package: str
    tol: float | None = None  # its default tolerance, if it can be tightened
    power: float = 1.0  # the KKT violation falls about as tol ** (1 / power)


PEERS = {
    "glmnet": Peer("R", "glmnet", 1e-7, 2),
    "adelie": Peer("adelie", "adelie", 1e-7, 2),
    "sklearn": Peer("python", "scikit-learn", 1e-4),
    "celer": Peer("python", "celer", 1e-6),
    "glum": Peer("python", "glum", 1e-4),
    "pylops": Peer("python", "pylops", 1.0),
    "cv.glmnet": Peer("R", "glmnet"),
    "LassoCV": Peer("python", "scikit-learn"),
    "RidgeCV": Peer("python", "scikit-learn"),
    "lmSelect": Peer("R", "lmSubsets"),
    "step": Peer("R", "stats"),
    **{name: Peer("python", name) for name in ("statsmodels", "abess")},
    **{name: Peer("R", name) for name in ("leaps", "lmSubsets", "BranchGLM", "L0Learn", "BeSS")},
}
COMMANDS = {
    "R": [os.environ.get("REGPATH_RSCRIPT", "Rscript"), "benchmarks/peers.R"],
    "adelie": [os.environ.get("REGPATH_ADELIE_PYTHON", sys.executable), "-m", "benchmarks.peers"],
    "python": [sys.executable, "-m", "benchmarks.peers"],
}


class PeerError(Exception):
    """A peer raised an error, or its process ended."""


class Worker:
    """Sends requests (version, prepare, run, answer) as JSON lines; replies start with '@'."""

    def __init__(self, command):
        self.command, self.process = command, None

    def ask(self, do, timeout=None, **request):
        try:
            if self.process is None:
                self._start()
            print(json.dumps({"do": do, **request}), file=self.process.stdin, flush=True)
            reply = self.replies.get(timeout=timeout)
        except queue.Empty:
            self.close()
            raise TimeoutError from None
        except OSError as error:
            self.close()
            raise PeerError(str(error)) from None
        if reply is None:
            self.close()
            raise PeerError("its process ended")
        if "failure" in reply:
            raise PeerError(reply["failure"])
        return reply

    def _start(self):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen(self.command, cwd=ROOT, text=True, **pipes)
        self.replies = queue.Queue()
        threading.Thread(target=_listen, args=(self.process, self.replies), daemon=True).start()

    def close(self):
        if self.process is not None:
            self.process.kill()
            self.process.wait()
            self.process = None


def _listen(process, replies):
    for line in process.stdout:
        if line.startswith("@"):
            replies.put(json.loads(line[1:]))
    replies.put(None)


WORKERS = {runtime: Worker(command) for runtime, command in COMMANDS.items()}


def version(name):
    """Load a peer and return its version, or None if it is not installed."""
    peer = PEERS[name]
    try:
        return WORKERS[peer.runtime].ask("version", package=peer.package)["version"]
    except PeerError:
        return None
