"""Run ``python -m tests.fuzz --count 1000``; repeat one with ``--start SEED --count 1``."""

import argparse
import faulthandler
import sys
import traceback
from collections import Counter

from tests.fuzz import fits, searches  # noqa: F401 (they add their checkers)
from tests.fuzz.checkers import CHECKERS, run

PATIENCE = 60  # seconds after which one problem counts as a hang


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.fuzz", description=__doc__)
    parser.add_argument("--count", type=int, default=1000, help="problems for each method")
    parser.add_argument("--start", type=int, default=0, help="the first seed")
    parser.add_argument("--methods", nargs="+", choices=list(CHECKERS), default=list(CHECKERS))
    arguments, outcomes = parser.parse_args(), Counter()
    faulthandler.enable()
    for seed in range(arguments.start, arguments.start + arguments.count):
        for method in arguments.methods:
            # A crash or hang leaves this line last.
            print(f"{method} {seed}", end="\r", file=sys.stderr, flush=True)
            faulthandler.dump_traceback_later(PATIENCE, exit=True)
            try:
                outcome, notes = run(method, seed)
            except Exception as error:
                outcome, place = "failed", traceback.extract_tb(error.__traceback__)[-1]
                notes = [f"{place.name}:{place.lineno}", repr(error)[:200], *error.__notes__]
                if arguments.count == 1:
                    traceback.print_exc()
            outcomes[outcome] += 1
            if outcome in ("failed", "unconverged"):
                print(method, seed, outcome, *notes, flush=True)
    faulthandler.cancel_dump_traceback_later()
    print(", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common()))
    return int(outcomes["failed"] > 0)


sys.exit(main())
