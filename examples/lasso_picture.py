"""The diabetes data's lasso path and its cross-validation. Needs scikit-learn and pandas.

Writes path.png, the picture in the README.
"""

import matplotlib.pyplot as plt
from sklearn.datasets import load_diabetes

import regpath as rp

X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
cv = rp.cross_validate(rp.lasso_path, X, y, metric="mse")
print(cv)

figure, (left, right) = plt.subplots(1, 2, figsize=(9, 3.4), layout="constrained")
cv.path.plot(ax=left).set_title("Lasso path")
cv.plot(ax=right).set_title("Cross-validation")
for ax in (left, right):
    ax.spines[["top", "right"]].set_visible(False)
figure.savefig("path.png", dpi=100)
