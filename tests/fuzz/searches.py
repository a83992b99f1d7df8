"""Checkers for the methods that choose subsets, against subsets fitted one by one."""

from contextlib import ExitStack
from itertools import combinations
from unittest import mock

import numpy as np

import regpath as rp
from regpath.solvers import exact, subsets
from tests import oracle
from tests.brute import Brute
from tests.conftest import FAMILIES, from_runners_up
from tests.fuzz.checkers import checker, fit, outcome, predictor
from tests.fuzz.problems import draw, pick

SINGLE = [family for family in FAMILIES if family != "multinomial"]
MOSTLY_GAUSSIAN = SINGLE + ["gaussian"] * 12


class Truth(Brute):
    """Values with their rounding errors. Below a singular value of `least`, any value may be."""

    def __init__(self, case, l2=0, *, squared=False):
        options = {name: value for name, value in case.options.items() if name != "columns"}
        super().__init__(case.X, case.y, l2=l2, **options)
        self.case, self.l2, self.known = case, l2, {}
        self.columns = list(case.options.get("columns", range(case.X.shape[1])))
        gaussian = self.family == "gaussian"
        self.power = 2 if squared or case.kind == "gram" or not gaussian else 1
        self.least = 1e-5 if self.power == 2 else 1e-9
        self.null = abs(self.value([]))
        # What the rounding of y, and of the means of far-off columns, can do to a value.
        size = self.w @ (case.y - self.offset) ** 2 if gaussian else self.w.sum()
        self.dust = 1e-14 * np.sqrt(size * self.null) + 1e-26 * size
        if not gaussian:
            self.dust = 1e-7 * self.null + 1e-12 * size * (1 + case.y.mean())

    def __call__(self, support):
        key = tuple(sorted(support))
        if key not in self.known:
            block = self.Z[:, key] * np.sqrt(self.w / self.w.sum())[:, None]
            block = np.vstack([block, np.diag(np.sqrt(self.ridge[[*key]] / self.w.sum()))])
            singular = np.linalg.svd(block, compute_uv=False).min(initial=1)
            self.known[key] = 0, np.inf
            if singular > self.least and np.isfinite(value := self.value(key)):
                share = 1e-9 + 1e-14 / singular**self.power
                self.known[key] = value, share * self.null + self.dust
        return self.known[key]

    def at_most(self, support):
        return sum(self(support))

    def objective(self, model):
        """What a model claims, once that is seen to be the least for its support."""
        ridge = self.l2 * self.w.sum() * np.sum((model.coef * model.scales) ** 2)
        claimed, (value, error) = model.deviance + ridge, self(model.support)
        if model.converged:
            assert claimed <= value + error, f"size {model.size}: {claimed} is not {value}"
        if error < np.inf and model.converged:
            eta = predictor(self.case, model.coef, model.intercept)
            with np.errstate(all="ignore"):  # the oracle's own exponentials can overflow
                actual = oracle.deviance(self.y, eta, **self.options) - self.saturated
            gap = abs(actual - model.deviance)
            assert not np.inf > gap > error + 1e-6 * self.null, f"deviance {actual}"
        return claimed, error


def narrow(rng, most=9, families=MOSTLY_GAUSSIAN):
    """A problem with few enough columns to enumerate, and harder collinearity."""
    case = draw(rng, families, ("tiny", "small"))
    (n, p), gaussian = case.X.shape, case.options["family"] == "gaussian"
    p = min(p, most if gaussian else most // 2)
    case.X = X = case.X[:, :p].copy()
    if "columns" in case.options:
        case.options["columns"] = np.unique(case.options["columns"] % p)
    if rng.random() < 0.25 and case.kind != "float32":
        j, *sources = rng.integers(p, size=pick(rng, 2, 3))
        total, gap = X[:, sources].sum(axis=1), 10.0 ** -rng.integers(3, 10)
        X[:, j] = total + gap * total.std() * rng.normal(size=n)
        case.flaws.append(f"{gap:.0e}")
    if rng.random() < 0.08:
        case.X = X[np.arange(n) % rng.integers(2, 9)]
        case.flaws.append("repeated rows")
    return case


def subset_options(rng, case):
    columns = case.options.get("columns", np.arange(case.X.shape[1]))
    options = {"include": np.unique(rng.choice(columns, pick(rng, 0, 0, 0, 1, 2))).tolist()}
    if rng.random() < 0.3:
        options["max_size"] = int(rng.integers(len(options["include"]), len(columns) + 2))
    return options


def attempt(case, method, options, notes):
    """As `fit`, but no path after an error that only these methods' problems can deserve."""
    try:
        return fit(case, method, options, notes)
    except ValueError as error:
        reasons = "depends on the others", "fits exactly", "no going backward"
        if not any(reason in str(error) for reason in reasons):
            raise
        return None, ""


def unaided(rng, stack, notes, diagonal):
    """Either bound, perhaps with no first incumbents, and trees that keep trading work."""
    alone, hurried = rng.random(2) < 0.5
    notes.append(f"{diagonal=:d} {alone=:d} {hurried=:d}")
    stack.enter_context(mock.patch.object(subsets, "suits_diagonal", lambda *_: diagonal))
    if alone:
        stack.enter_context(mock.patch.object(exact.Search, "suggest", lambda self, _: None))
    if hurried:
        stack.enter_context(mock.patch.multiple(exact, ROUND=2e3, SMALLEST_GIFT=3))
    return alone


@checker
def best_subsets(rng, notes):
    case = narrow(rng, 13 if rng.random() < 0.01 else 8)
    options = subset_options(rng, case) | {"n_best": pick(rng, 1, 1, 3)}
    options |= pick(rng, {}, {}, {"l2": pick(rng, 1e-8, 0.1)}, {"criterion": None})
    if "criterion" in options:
        options["criterion"] = pick(rng, *rp.results.criteria.NAMES)
    with ExitStack() as stack:
        if not unaided(rng, stack, notes, rng.random() < 0.5) and rng.random() < 0.5:
            options["time_limit"] = 0
        path, warning = attempt(case, rp.best_subsets, options, notes)
    if path is None:
        return "refused"
    truth, include = Truth(case, options.get("l2", 0)), options["include"]
    free = [j for j in truth.columns if j not in include]
    rivals = {
        size: np.sort([truth.at_most([*include, *s]) for s in combinations(free, count)])
        for count in range(len(free) + 1)
        if (size := len(include) + count) <= options.get("max_size", np.inf)
    }
    if case.kind == "gram" and warning and not path.lower_bounds.any():
        assert not path.proven.any()
        return "unproven"
    values, errors = np.transpose([truth.objective(model) for model in path])
    assert len({tuple(model.support) for model in path}) == len(path)
    assert all({*include} <= {*model.support} <= {*truth.columns} for model in path)
    assert warning or path.proven.all()
    lowest = np.maximum(values - errors, 0)
    if options.get("criterion"):
        rule = rp.results.criteria.Criterion(options["criterion"], path.context)

        def score(deviances, sizes):
            return rule.sign * rule(deviances, sizes + path.context.intercept, sizes)

        others = np.concatenate([score(v, size)[v < np.inf] for size, v in rivals.items()])
        count = min(len(others), len(path)) * path.proven.all()
        assert (score(lowest, path.sizes)[:count] <= np.sort(others)[:count] + 1e-9).all()
    for size, others in {} if options.get("criterion") else rivals.items():
        own = (path.sizes == size).nonzero()[0]
        assert (path.lower_bounds[own] <= others[0]).all(), f"bound of size {size}"
        if path.proven[own].all():
            assert len(own) >= min(np.isfinite(others).sum(), options["n_best"]) or (
                "time_limit" in options and not len(own)
            ), f"size {size} is short"
            assert (lowest[own] <= others[: len(own)]).all(), f"size {size} is not the best"
    return "stopped" if "time_limit" in options and warning else outcome(path, warning)


@checker
def both_bounds(rng, notes):
    """Too many columns to enumerate: the bounds must agree, and no swap may improve on them."""
    case = draw(rng, ["gaussian"], ("square", "tall"))
    case.X, paths = case.X[:, : rng.integers(14, 25)], []
    case.options.pop("columns", None)
    shared = {"l2": pick(rng, 0, 0, 0.01), "max_size": pick(rng, 6, 9, 24)}
    with mock.patch.object(subsets, "suits_diagonal", lambda *_: False):
        paths.append(fit(case, rp.best_subsets, shared | {"n_best": 2}, notes)[0])
    for limit in (None, pick(rng, 0, 1e-3, 3e-3)):
        with ExitStack() as stack:
            if unaided(rng, stack, notes, diagonal=True):
                stack.enter_context(from_runners_up(paths[0]))
            paths.append(fit(case, rp.best_subsets, shared | {"time_limit": limit}, notes)[0])
    paths.append(fit(case, rp.l0_path, shared, [])[0])
    truth = Truth(case, shared["l2"])
    for path in paths[:3]:
        for rival in (model for other in paths for model in other if model.size in path.sizes):
            own, least = path.at(size=rival.size), truth.at_most(rival.support)
            assert own.lower_bound <= least, f"bound of size {rival.size}"
            if own.proven and least < np.inf:
                value, error = truth(own.support)
                assert value - error <= least, f"size {rival.size}"
    return "verified"


@checker
def l0_path(rng, notes):
    case = narrow(rng, pick(rng, 8, 12))
    options = subset_options(rng, case) | {"l2": pick(rng, 0, 0, 1e-8, 0.1)}
    options["search"] = pick(rng, "sequential", "sequential", "golden")
    path, warning = attempt(case, rp.l0_path, options, notes)
    if path is None:
        return "refused"
    truth, include = Truth(case, options["l2"], squared=True), set(options["include"])
    values, errors = np.transpose([truth.objective(model) for model in path])
    assert (np.diff(values) <= errors[1:] + errors[:-1]).all(), "the objective rises"
    assert all(include <= {*model.support} <= {*truth.columns} for model in path)
    if options["search"] == "sequential":
        assert path.sizes.tolist() == list(range(len(include), path.sizes[-1] + 1))
        if path.sizes[-1] < options.get("max_size", 0):
            last = {*path[-1].support}
            assert all(truth.at_most(last | {j}) == np.inf for j in {*truth.columns} - last)
    for model, lowest in zip(path, values - errors, strict=True):
        held = {*model.support}
        for i in held - include if truth.family == "gaussian" else ():
            for j in {*truth.columns} - held:
                assert lowest <= truth.at_most(held ^ {i, j}), f"size {model.size}: {i} for {j}"
    return outcome(path, warning)


@checker
def stepwise(rng, notes):
    case = narrow(rng, 10)
    options = subset_options(rng, case) | {
        "direction": pick(rng, "forward", "backward", "both"),
        "criterion": pick(rng, "aic", "bic", "ebic", "f", None),
    }
    path, warning = attempt(case, rp.stepwise, options, notes)
    if path is None:
        return "refused"
    truth = Truth(case, squared=True)
    limit = options.get("max_size", np.inf)
    assert path[-1].size <= limit and {*path[-1].support} <= {*truth.columns}
    for i, (model, step) in enumerate(zip(path, path.steps, strict=True)):
        truth.objective(model)
        held, table = {*model.support}, step.candidates
        moved = [{int(m[2:].lstrip("x"))} if m != "<none>" else set() for m in table["move"]]
        for change, deviance in zip(moved, table["deviance"], strict=True):
            value, error = truth(held ^ change)
            error += truth(held)[1]
            assert deviance <= value + error, f"step {i}, {change}: {deviance} is not {value}"
            assert deviance >= value - error or truth.family != "gaussian", f"step {i}, {change}"
        if options["direction"] != "backward" and model.size < limit:
            unseen = {*truth.columns} - held - set().union(*moved)
            assert all(truth.at_most(held | {j}) == np.inf for j in unseen), "an add was missed"
        if step.move:
            assert {*path[i + 1].support} == held ^ moved[0]
        if options["criterion"] in table and model.size <= limit and options["criterion"] != "f":
            scores = table[options["criterion"]]
            assert (scores[0] if step.move else step.value) <= min(scores) + 2e-7
    return outcome(path, warning)
