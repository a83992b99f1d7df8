"""Logistic regression on 5,000 columns and 300 rows. Writes wide_logistic.png."""

import matplotlib.pyplot as plt
import numpy as np

import regpath as rp

X, y, beta = rp.simulate(600, 5000, family="binomial", n_true=5)
train, test = slice(300), slice(300, None)

cv = rp.cross_validate(rp.lasso_path, X[train], y[train], family="binomial", folds=5)
fit = cv.select("1se")
print(cv)
print(f"{np.count_nonzero(beta[fit.support])} of the 5 true columns among {fit.size} selected")
print(f"Test AUC {fit.score(X[test], y[test], metric='auc'):.3f}")

figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
cv.path.plot(ax=left, labels=5)
cv.plot(ax=right)
figure.savefig("wide_logistic.png")
