"""Writes the manual's benchmark page and its chart."""

from . import report
from .cases import CASES
from .data import ROOT
from .workers import PEERS

METHOD = """\
Each time is the whole public call, the best of several runs (one, above 1.5 s). Every package
gets the same data and λ grid: glmnet's default grid, ending where glmnet's default run ends.
Python peers that cannot standardise get standardised data, outside their timing.

- **Default ratio:** the fastest peer at its defaults, over regpath at its defaults.
- **Matched ratio:** the fastest peer tightened, by powers of ten, until its KKT violation is below
  10⁻⁴ λ, over regpath at its defaults. `ista_path` alone is run at `tol=1e-4`; PyLops' `fista`
  starts at 500 iterations and gets 25% more for each power of ten.
- **`>`** marks a lower bound. A peer is cut at a time limit (here, {limit:g} s at most), or once
  it is slower than another peer at the same accuracy; the time shown is where it was cut.
- **Accuracy** is recomputed with no solver's code. For convex paths it is the largest KKT violation
  over λ; for ridge and `vif`, the relative error. Subsets are refitted: "best at 38 of 40" counts
  the sizes at which no package found a lower loss, and the excess is over that lowest loss.
  abess is timed on one path, and its losses come from one call for each size.

Case names give the family, rows × columns and the columns' correlation: `ar0.5` is 0.5^|i−j| and
`equal0.5` is 0.5 for every pair. The data come from `regpath.simulate`.

```
python -m benchmarks                  # every case, beside the installed peers
python -m benchmarks gaussian cox     # groups, or parts of case names
python -m benchmarks --no-peers       # regpath alone, against the stored peer times
python -m benchmarks --publish        # this page, from the stored results
```

The R peers need `Rscript` (or `REGPATH_RSCRIPT`) with jsonlite. adelie needs NumPy 1, so give it
its own environment and set `REGPATH_ADELIE_PYTHON`. Real data sets are read from `../shared/data`
and skipped if absent."""

PROBES = """\
`floors` are multiples of one `syrk`, of one path or of one pass over X, or milliseconds.
`threads` is the speed-up of two threads over one. `memory` is the peak that `tracemalloc` sees.
`overhead` is the added time as a share of what is allowed: 10% or 1 ms, whichever is more.
`large` is data beyond memory, with Dask on two worker processes of 2 GB each; dask-glm gets
the same grid and is cut off at 12 times our time or 170 s, which makes that ratio a lower bound.
`inputs` is the slowest kind of input or option over the plain array call, and `growth` the cost
of ten times the rows, each for the worst of five families. `interrupt` is the longest that Ctrl-C
would wait, in seconds."""


REACH = "![The time to prove every size, against the number of columns](images/reach.png)"


def write(results, args):
    results = {case.name: results[case.name] for case in CASES if case.name in results}
    races = {name: record for name, record in results.items() if "regpath" in record}
    setups = sorted({record["setup"] for record in results.values() if "setup" in record})
    peers = {
        f"{'R' if name == 'step' else PEERS[name].package} {entry['version'] or '(not installed)'}"
        for record in races.values()
        for name, entry in record["peers"].items()
    }
    parts = [
        "# Benchmarks",
        "Ratios are a peer's time over regpath's, so above 1 regpath is faster.",
        "A group's ratio is the geometric mean of its cases.",
        _table(report.group_rows(races)),
        "![Each case's ratio to its fastest peer](images/benchmarks.png)",
        "## Hardware and versions",
        "; ".join(setups) + ".",
        f"Threads: {args.threads}. Memory order: {args.order}. Seed: {args.seed}.",
        f"Peers: {', '.join(sorted(peers, key=str.lower))}.",
        "## Method",
        METHOD.format(limit=args.limit),
        "## Floors, threads, memory and overhead",
        PROBES,
        _table(
            [["case", "value", "target", "", "measured"]]
            + [[name, *report.verdict(r)] for name, r in results.items() if "value" in r]
        ),
    ]
    header = ["package", "default", "accuracy", "ratio", "matched", "accuracy", "ratio"]
    for group in dict.fromkeys(name.split("/")[0] for name in races):
        table = [["case", *header]]
        for name, record in races.items():
            if name.startswith(group + "/"):
                title = f"**{name.split('/')[1]}** {report.headline(name, record)}"
                table += [["" if i else title, *row] for i, row in enumerate(report.rows(record))]
        columns = [column for column in zip(*table, strict=True) if any(column[1:])]
        parts += [f"## Cases: {group}", _table(list(zip(*columns, strict=True)))]
        parts += [REACH] * (group == "reach")
    (ROOT / "docs" / "images").mkdir(parents=True, exist_ok=True)
    (ROOT / "docs" / "benchmarks.md").write_text("\n\n".join(parts) + "\n", encoding="utf-8")
    _chart(races).savefig(ROOT / "docs" / "images" / "benchmarks.png", dpi=110)
    _reach_chart(races).savefig(ROOT / "docs" / "images" / "reach.png", dpi=110)


def _table(rows):
    rows = [rows[0], ["---"] * len(rows[0]), *rows[1:]]
    return "\n".join("| " + " | ".join(row) + " |" for row in rows)


def _chart(races):
    from matplotlib.figure import Figure

    names = [name for name, record in races.items() if report.ratio(record, "default")]
    figure = Figure(figsize=(9, 1.5 + 0.19 * len(names)), layout="constrained")
    ax = figure.subplots()
    labels = ("peer at its defaults", "peer at matched accuracy")
    for kind, label, colour in zip(report.KINDS, labels, ("tab:blue", "tab:orange"), strict=True):
        for row, name in enumerate(names):
            if found := report.ratio(races[name], kind):
                ax.plot(found.value, row, ">" if found.bound else "o", color=colour)
        ax.plot([], [], "o", color=colour, label=label)
    ax.plot([], [], ">", color="grey", label="lower bound")
    ax.axvline(1, color="black", linewidth=1)
    ax.set(xscale="log", xlabel="fastest peer's time over regpath's", ylim=(len(names), -1))
    ax.xaxis.set_major_formatter("{x:g}×")
    ax.set_yticks(range(len(names)), names, fontsize=8)
    ax.grid(alpha=0.3)
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    return figure


def _reach_chart(races):
    from matplotlib.figure import Figure

    figure, curves = Figure(figsize=(6.5, 4), layout="constrained"), {}
    for name, record in races.items():
        if name.startswith("reach/"):
            family, shape, correlation = name.split("/")[1].split("-")
            run = record["regpath"]
            point = int(shape.split("x")[1]), run["seconds"], run["unproven"]
            curves.setdefault(f"{family}, {correlation}", []).append(point)
    ax = figure.subplots()
    for label, points in curves.items():
        ax.plot(*list(zip(*points, strict=True))[:2], "o-", label=label)
    cut = [point for points in curves.values() for point in points if point[2]]
    ax.plot([c[0] for c in cut], [c[1] for c in cut], "kx", markersize=11, label="cut, unproven")
    ax.set(
        yscale="log",
        xlabel="columns (1000 rows)",
        ylabel="seconds to prove every size, two threads",
    )
    ax.yaxis.set_major_formatter("{x:g}")
    ax.grid(alpha=0.3)
    ax.legend()
    return figure
