"""Time regpath beside the installed peers, and check every answer."""

import argparse
import os
from fnmatch import fnmatch

THREAD_VARIABLES = ("OMP", "OPENBLAS", "MKL", "NUMBA", "NUMEXPR", "POLARS_MAX")


def parse():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("patterns", nargs="*", help="groups, or globs or parts of case names (default: all)")
    who = parser.add_mutually_exclusive_group().add_argument
    who("--no-peers", action="store_true", help="time regpath against the stored peer times")
    who("--peers-only", action="store_true", help="time and store the peers alone")
    who("--report", action="store_true", help="print the stored results")
    who("--publish", action="store_true", help="write the manual's page from the stored results")
    who("--list", action="store_true", help="name the cases")
    add("--threads", type=int, default=1, help="threads for every package (default: 1)")
    add("--order", choices="FC", default="F", help="memory order of dense X; R's is always F")
    add("--seed", type=int, default=0, help="seed of the simulated data")
    add("--limit", type=float, default=60, help="seconds before a peer is cut (default: 60)")
    return parser, parser.parse_args()


def set_environment(threads):
    """Fix the thread pools of this process and its workers, before any BLAS is loaded."""
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(name, None)
    for name in THREAD_VARIABLES:
        os.environ[name + ("_THREADS" if name == "POLARS_MAX" else "_NUM_THREADS")] = str(threads)


def select(cases, pattern):
    in_group = [case for case in cases if case.group == pattern]
    return in_group or [case for case in cases if fnmatch(case.name, f"*{pattern}*")]


def main():
    parser, args = parse()
    set_environment(args.threads)
    from . import cases, publish, report, runner, store

    chosen = {}
    for pattern in args.patterns or ["*"]:
        if not (found := select(cases.CASES, pattern)):
            parser.error(f"no case matches {pattern!r}; see --list")
        chosen.update((case.name, case) for case in found)
    if args.list:
        print("\n".join(chosen))
        return 0
    results, failures = store.load(args), 0
    if args.publish:
        if not results:
            parser.error("there are no stored results to publish")
        publish.write(results, args)
        return 0
    if args.report:
        for name in (name for name in chosen if name in results):
            print(report.describe(name, results[name]))
    else:
        failures = runner.run(chosen.values(), results, args)
    print("\n" + report.summary({name: results[name] for name in chosen if name in results}))
    return int(failures > 0)


if __name__ == "__main__":
    raise SystemExit(main())
