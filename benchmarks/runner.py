"""Runs the chosen cases, then stores and prints each result."""

import platform
import tempfile
import traceback
from importlib import metadata
from pathlib import Path

import numpy as np
from scipy import sparse

from . import checks, report, store
from .cases import Probe
from .race import Race
from .timing import best_time
from .workers import WORKERS


def run(cases, results, args):
    """Update `results` in place, and return how many cases failed."""
    failures = 0
    try:
        for case in cases:
            if args.peers_only and not getattr(case, "peers", ""):
                continue
            try:
                record = _run_case(case, results.get(case.name, {}), args)
            except (FileNotFoundError, ModuleNotFoundError) as error:
                print(f"{case.name}: skipped, {error}")
                results.pop(case.name, None)
            except Exception:  # noqa: BLE001 - reported, and the other cases still run
                print(f"{case.name}: FAILED\n{traceback.format_exc(limit=-3)}")
                results.pop(case.name, None)
                failures += 1
            else:
                results[case.name] = record
                store.save(args, case.name, record)
                print(report.describe(case.name, record), flush=True)
                failures += report.is_wrong(case.name, record)
    finally:
        for worker in WORKERS.values():
            worker.close()
    return failures


def _run_case(case, stored, args):
    X, y = case.load(args.seed)
    X = X if sparse.issparse(X) else np.asarray(X, order=args.order)
    if isinstance(case, Probe):
        value, details = case.measure(X, y)
        return {"value": value, "details": details, "target": case.target, "setup": _setup()}

    record = {"grid_length": stored.get("grid_length", 100), "peers": stored.get("peers", {})}
    with tempfile.TemporaryDirectory() as folder:
        race = Race(case, X, y, folder, args) if case.peers and not args.no_peers else None
        if race:
            record["grid_length"] = race.grid_length()
        arrays = checks.shared_arrays(case, X, y, record["grid_length"])
        check = checks.checker(case, X, y, arrays)
        if race:
            record["peers"] = race.run(arrays, check)
    if not args.peers_only:
        from . import subject

        options = {"n_jobs": args.threads, **case.options, **arrays}
        call, answer = getattr(subject, case.task)(X, y, **options)
        seconds, result = best_time(call)
        record["regpath"] = {"seconds": seconds, **check(answer(result))}
        record.update(stored_peers=bool(args.no_peers and record["peers"]), setup=_setup())
    return record


def _setup():
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    models = (line.split(":")[1].strip() for line in lines if line.startswith("model name"))
    packages = [f"{name} {metadata.version(name)}" for name in ("regpath", "numpy", "scipy")]
    machine = next(models, platform.processor() or platform.machine())
    return ", ".join([machine, platform.system(), f"Python {platform.python_version()}", *packages])
