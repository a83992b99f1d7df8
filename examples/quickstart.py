"""A lasso path and a cross-validated model of the diabetes data. Needs scikit-learn."""

from sklearn.datasets import load_diabetes

import regpath as rp

data = load_diabetes(scaled=False)
X, y = data.data, data.target

path = rp.lasso_path(X, y)
print(path, end="\n\n")

cv = rp.cross_validate(rp.lasso_path, X, y)
print(cv, end="\n\n")

fit = cv.select("1se")
print(fit, end="\n\n")
print("Selected:", ", ".join(data.feature_names[j] for j in fit.support))
print("First predictions:", fit.predict(X[:3]).round(1))
