"""Collinearity makes least squares unstable, and ridge steadies it. Writes ridge_trace.png."""

import matplotlib.pyplot as plt
import numpy as np

import regpath as rp

rng = np.random.default_rng(1)
X = rng.normal(size=(60, 6))
X[:, 1:3] = X[:, :1] + 0.05 * X[:, 1:3]  # three columns that are nearly the same
beta = np.array([1, 1, 1, -1, 0.5, 0])
y = X @ beta + rng.normal(size=60)

print("Variance inflation:", {name: round(factor, 1) for name, factor in rp.vif(X).items()})
path = rp.ridge_path(X, y)
for name, fit in (("least squares", rp.regress(X, y)), ("ridge by GCV", path.select("gcv"))):
    print(f"{name:14} {fit.coef.round(2)}  squared error {np.sum((fit.coef - beta) ** 2):.2f}")

figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
rp.correlation(X).plot(ax=left)
path.plot(ax=right)
figure.savefig("ridge_trace.png")
