"""Soft thresholding shrinks what it keeps, and hard does not. Writes thresholding.png."""

import matplotlib.pyplot as plt
import numpy as np

import regpath as rp

X, y, beta = rp.simulate(200, 50, n_true=5, correlation=0.2)
soft = rp.ista_path(X, y, penalty="l1", lambdas=[0.3], history=True)
hard = rp.ista_path(X, y, penalty="l0", lambdas=[0.05])

print("true", beta[beta != 0])
for name, fit in (("soft", soft[0]), ("hard", hard[0])):
    print(name, fit.coef[beta != 0].round(2), f"with {fit.size} columns")

figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
z = np.linspace(-3, 3, 601)
left.plot(z, rp.soft_threshold(z, 1), label="soft (l1)")
left.plot(z, rp.hard_threshold(z, 1), "--", label="hard (l0)")
left.set(xlabel="Before", ylabel="After")
left.legend()
soft.plot("convergence", ax=right)
figure.savefig("thresholding.png")
