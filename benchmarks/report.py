"""Ratios, accuracy and their tables, from stored records."""

import math
from typing import NamedTuple

from .cases import TARGETS
from .timing import show_time

KINDS = ("default", "matched")
TIE = 1e-7  # losses this close, relatively, are equal


class Ratio(NamedTuple):
    """A peer's time over regpath's; `bound` says that the peer was cut, so it is at least this."""

    value: float
    bound: bool

    def __str__(self):
        return f"{'>' * self.bound}{self.value:.{1 if self.value >= 10 else 2}f}x"


def ratio(record, kind, peers=None):
    """Return the ratio to the fastest peer, or None if either side is missing."""
    entries = record.get("peers", {})
    runs = [entries[name].get(kind, {}) for name in peers or entries]
    times = [(run["seconds"], "bound" in run) for run in runs if "seconds" in run]
    if not times or "regpath" not in record:
        return None
    seconds, bound = min(times)
    return Ratio(seconds / record["regpath"]["seconds"], bound)


def _excess(run, record):
    """Return how far each of a run's losses is above the lowest that any package found."""
    runs = [record.get("regpath", {}), *(e.get("default", {}) for e in record["peers"].values())]
    excess = []
    for key, loss in run["losses"].items():
        best = min(other["losses"][key] for other in runs if key in other.get("losses", {}))
        excess.append((loss - best) / abs(best))
    return excess


def is_wrong(name, record):
    """Say whether regpath's answer misses its tolerance, or a peer beats its exact search."""
    run, group = record.get("regpath", {}), name.split("/")[0]
    if group in ("subsets", "criterion") and run:
        return max(_excess(run, record)) > TIE
    return not run.get("error", 0) <= (1e-4 if group == "ista" else 1e-6)


def _cells(run, record):
    time = ">" * ("bound" in run) + show_time(run["seconds"]) if "seconds" in run else ""
    words = [f"{run['error']:.1e}"] if "error" in run else []
    if run.get("losses"):
        excess = _excess(run, record)
        best = sum(value <= TIE for value in excess)
        words.append(
            f"best at {best} of {len(excess)}, mean excess {sum(excess) / len(excess):.2%}"
        )
    if "bound" in run:
        words.append("short of the accuracy" if "error" in run else "cut")
    if "tol" in run:
        words.append(f"tol {run['tol']:.0e}")
    return [time, ", ".join(words + [run["note"]] if "note" in run else words)]


def rows(record):
    """Return a row for each package: its name, then time, accuracy and ratio for each kind."""
    table = (
        [["regpath", *_cells(record["regpath"], record), *[""] * 4]] if "regpath" in record else []
    )
    for name, entry in record["peers"].items():
        row = [name]
        for kind in KINDS:
            row += [*_cells(entry.get(kind, {}), record), str(ratio(record, kind, [name]) or "")]
        table.append(row if entry["version"] else [name, "", "not installed", *[""] * 4])
    return table


def verdict(record):
    sign, limit = record["target"].split()
    met = record["value"] <= float(limit) if sign == "<=" else record["value"] >= float(limit)
    return [
        f"{record['value']:.3g}",
        record["target"],
        "met" if met else "MISSED",
        record["details"],
    ]


def headline(name, record):
    words = [f"{kind} {found}" for kind in KINDS if (found := ratio(record, kind))]
    words += ["against stored peer times"] * record.get("stored_peers", False)
    return ", ".join(words + ["WRONG ANSWER"] * is_wrong(name, record))


def describe(name, record):
    if "value" in record:
        return "{}: {} (target {}, {}); {}".format(name, *verdict(record))
    return f"{name}: {headline(name, record)}\n" + _align(rows(record), indent="    ")


def group_rows(results):
    """Return each group's geometric mean and worst ratio, of each kind, beside its target."""
    table = [["group", "cases", "default", "worst", "matched", "worst", "target"]]
    for group, target in TARGETS.items():
        records = [
            r for name, r in results.items() if name.startswith(group + "/") and "regpath" in r
        ]
        row = [group, str(len(records))]
        for kind in KINDS:
            ratios = [found for record in records if (found := ratio(record, kind))]
            if not ratios:
                row += ["", ""]
                continue
            mean = math.prod(found.value for found in ratios) ** (1 / len(ratios))
            row += [str(Ratio(mean, any(found.bound for found in ratios))), str(min(ratios))]
        table += [[*row, target]] if records else []
    return table


def summary(results):
    table = group_rows(results)
    lines = [_align(table)] if len(table) > 1 else []
    peers = [item for record in results.values() for item in record.get("peers", {}).items()]
    if missing := sorted({name for name, entry in peers if not entry["version"]}):
        lines.append("Not installed: " + ", ".join(missing))
    if any(record.get("stored_peers") for record in results.values()):
        lines.append("Some ratios use stored peer times, not a side-by-side run.")
    return "\n".join(lines)


def _align(table, indent=""):
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in table)
    return "\n".join(indent + line for line in lines)
