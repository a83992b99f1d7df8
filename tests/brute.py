"""Every subset fitted one by one, with nothing from regpath."""

from itertools import combinations

import numpy as np
from scipy.optimize import minimize

from tests import oracle


class Brute:
    """`value(support)` is the deviance plus any ridge term, or infinity for dependent columns."""

    def __init__(
        self,
        X,
        y,
        *,
        family="gaussian",
        l2=0,
        weights=None,
        offset=None,
        intercept=True,
        standardize=True,
        **parameters,
    ):
        n = len(y)
        self.w = np.ones(n) if weights is None else weights
        self.offset = np.zeros(n) if offset is None else offset
        self.y, self.family, self.lead = y, family, int(intercept and family != "cox")
        self.options = {"family": family, "weights": self.w} | parameters
        if family == "negative_binomial":
            self.options.setdefault("theta", 2)
        self.saturated = 0
        if family == "cox":  # earlier failures infinitely riskier than later ones
            self.saturated = sum(
                oracle.deviance(y[tied], np.zeros(tied.sum()), family="cox", weights=w, ties=ties)
                for tied, w, ties in tied_failures(y, self.w, parameters)
            )
        means, spreads = oracle.moments(X, self.w / self.w.sum())
        Z = (X - means * (intercept or family == "cox")).astype(float)
        if intercept or family == "cox":
            Z[:, spreads == 0] = 0
        norms = np.sqrt(self.w @ Z**2 / self.w.sum())
        self.Z = Z / (norms + (norms == 0))
        scales = np.where(standardize & (spreads > 0), spreads, 1)
        self.ridge = l2 * self.w.sum() * (scales / (norms + (norms == 0))) ** 2 * (norms > 0)

    def value(self, support):
        support, roots = list(support), np.sqrt(self.w)
        A = np.column_stack([np.ones((len(roots), self.lead)), self.Z[:, support]])
        ridge = np.append(np.zeros(self.lead), self.ridge[support])
        stacked = np.vstack([A * roots[:, None], np.diag(np.sqrt(ridge))])
        basis, singular, rotation = np.linalg.svd(stacked, full_matrices=False)
        if singular.min(initial=np.inf) < 1e-9 * np.linalg.norm(roots):
            return np.inf
        if self.family == "gaussian":
            target = np.append((self.y - self.offset) * roots, 0 * ridge)
            return np.sum((target - basis @ (basis.T @ target)) ** 2)
        whiten = rotation.T / singular

        def objective(point):
            b = whiten @ point
            eta = self.offset + A @ b
            slope = A.T @ oracle.gradient(self.y, eta, **self.options) + ridge * b
            deviance = oracle.deviance(self.y, eta, **self.options) - self.saturated
            return deviance + ridge @ b**2, 2 * slope @ whiten

        start = np.zeros(len(ridge))
        if not len(start):
            return objective(start)[0]
        with np.errstate(all="ignore"):
            return minimize(objective, start, jac=True, method="BFGS", tol=1e-7).fun

    def by_size(self, include=(), max_size=None):
        """The finite values of each size that has any, rising."""
        free = [j for j in range(self.Z.shape[1]) if j not in include]
        most = len(free) if max_size is None else min(max_size - len(include), len(free))
        found = {}
        for count in range(most + 1):
            values = np.sort([self.value([*include, *rest]) for rest in combinations(free, count)])
            if np.isfinite(values[0]):
                found[len(include) + count] = values[np.isfinite(values)]
        return found


def tied_failures(y, weights, parameters):
    """The rows that fail together, with equal shares of their weight."""
    strata = np.unique(parameters.get("strata", np.zeros(len(y))), return_inverse=True)[1]
    failed = (y[:, 1] > 0) & (weights > 0)
    for time, stratum in set(zip(y[failed, 0], strata[failed], strict=True)):
        tied = failed & (y[:, 0] == time) & (strata == stratum)
        yield tied, np.full(tied.sum(), weights[tied].mean()), parameters.get("ties", "efron")


def objectives(path, l2=0, weights=None, n=None):
    """A path's deviances with their ridge terms."""
    total = n if weights is None else weights.sum()
    return path.deviance + (
        l2 * total * np.sum((path.coefs * path.scales) ** 2, axis=1) if l2 else 0
    )
