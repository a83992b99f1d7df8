"""A decoy misleads forward stepwise, but not best subsets. Writes stepwise_against_subsets.png."""

import matplotlib.pyplot as plt
import numpy as np

import regpath as rp

rng = np.random.default_rng(0)
X = rng.normal(size=(100, 10))
X[:, 2] = X[:, 0] + X[:, 1] + 0.7 * X[:, 2]  # the best single column, though y does not use it
y = X[:, 0] + X[:, 1] + 0.5 * rng.normal(size=100)

greedy = rp.stepwise(X, y, direction="forward", criterion=None, max_size=6)
exact = rp.best_subsets(X, y, max_size=6)
for size in range(1, 5):
    for name, path in (("stepwise", greedy), ("best subset", exact)):
        fit = path.at(size=size)
        print(f"size {size}  {name:12} RSS {fit.deviance:6.2f}  {', '.join(fit.selected)}")
print()
print(exact.select("bic"))

figure, axes = plt.subplots(1, 3, figsize=(12, 3.6), layout="constrained")
greedy.plot("subsets", ax=axes[0])
exact.plot("subsets", ax=axes[1])
exact.plot(criterion="bic", ax=axes[2])
figure.savefig("stepwise_against_subsets.png")
