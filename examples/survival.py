"""A Cox lasso on censored times, and its survival curves. Writes survival.png."""

import matplotlib.pyplot as plt
import numpy as np

import regpath as rp

X, y, _ = rp.simulate(500, 40, family="cox", n_true=4)  # y holds the time and the event
train, test = slice(300), slice(300, None)

cv = rp.cross_validate(rp.lasso_path, X[train], y[train], family="cox", folds=5)
fit = cv.select("1se")
print(fit)
print(f"Test concordance {fit.score(X[test], y[test], metric='concordance'):.3f}")

by_risk = X[test][np.argsort(fit.predict(X[test]))]
times = np.linspace(0, np.quantile(y[:, 0], 0.9), 200)
curves = fit.survival(by_risk[[20, 100, 180]], times)

figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
fit.plot(ax=left)
right.step(times, curves.T, where="post", label=["low risk", "median risk", "high risk"])
right.set(xlabel="Time", ylabel="Probability of survival")
right.legend()
figure.savefig("survival.png")
