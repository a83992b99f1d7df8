"""Times the peers of one case, at their defaults and then tightened."""

import math
from pathlib import Path

from scipy import sparse

from . import exchange
from .timing import repeat
from .workers import PEERS, WORKERS, PeerError, version

MATCHED = 1e-4  # the KKT violation, over lambda, that counts as the same accuracy
GRACE = 0.3  # seconds past a cut that are cheaper to wait than a restart
MOST_DECADES = 14  # no tolerance is tightened further than this


class Race:
    def __init__(self, case, X, y, folder, args):
        self.case, self.folder, self.args = case, Path(folder), args
        arrays = {"X": X}
        if sparse.issparse(X):
            arrays = {"values": X.data, "indices": X.indices, "indptr": X.indptr, "shape": X.shape}
        self.shapes = exchange.write(folder, {**arrays, "y": y})
        (self.folder / "answer").mkdir()

    def grid_length(self):
        """Return how many penalties glmnet's default run takes, or all 100 without glmnet."""
        if "glmnet" not in self.case.peers or version("glmnet") is None:
            return 100
        self._prepare(WORKERS["R"], "grid")
        WORKERS["R"].ask("run")
        return int(self._answer(WORKERS["R"])["length"][0])

    def run(self, arrays, check):
        """Return each peer's version and its `default` and `matched` runs."""
        self.shapes.update(exchange.write(self.folder, arrays))
        results, limit = {}, self.args.limit
        for name in self.case.peers.split():
            entry = results[name] = {"version": version(name)}
            if entry["version"] is None:
                continue
            last = entry["default"] = self._measure(name, None, limit, check)
            if PEERS[name].tol is not None:
                last = entry["matched"] = self._tighten(name, last, limit, check)
            # The l0 peers differ in their answers, so none is cut for being slower than another.
            if "seconds" in last and "bound" not in last and self.case.task != "l0":
                limit = min(limit, last["seconds"])
        return results

    def _tighten(self, name, run, limit, check):
        """Tighten by powers of ten, each jump short of where the violation predicts a pass."""
        peer, decades = PEERS[name], 0
        while run.get("error", 0) > MATCHED:
            if run["seconds"] > limit:
                return {**run, "bound": True}
            if decades >= MOST_DECADES:
                return {"note": "no tolerance reached the accuracy"}
            needed = peer.power * math.log10(min(run["error"], 1.0) / MATCHED)
            decades = min(MOST_DECADES, decades + max(1, math.floor(needed)))
            run = self._measure(name, peer.tol / 10**decades, limit, check)
        return run

    def _measure(self, name, tol, limit, check):
        worker, setting = WORKERS[PEERS[name].runtime], {} if tol is None else {"tol": tol}
        try:
            version(name)  # a restarted worker loads the package outside the timing
            self._prepare(worker, name, **setting)
            seconds = worker.ask("run", timeout=limit + GRACE)["seconds"]
            quality = check(self._answer(worker))
            if seconds < 2 * limit + GRACE and (tol is None or quality["error"] <= MATCHED):
                seconds = repeat(lambda: worker.ask("run")["seconds"], seconds)
            elif seconds > limit:  # a first run is cold: confirm it before it ends the ladder
                seconds = min(seconds, worker.ask("run")["seconds"])
        except TimeoutError:
            return {"seconds": limit, "bound": True, **setting}
        except PeerError as error:
            return {"note": f"failed: {str(error).splitlines()[0][:80]}"}
        return {"seconds": seconds, **quality, **setting}

    def _prepare(self, worker, name, **setting):
        options = {**self.case.options, "threads": self.args.threads, **setting}
        request = {"folder": str(self.folder), "shapes": self.shapes, "order": self.args.order}
        worker.ask("prepare", peer=name, options=options, **request)

    def _answer(self, worker):
        folder = str(self.folder / "answer")
        return exchange.read(folder, worker.ask("answer", folder=folder)["shapes"])
