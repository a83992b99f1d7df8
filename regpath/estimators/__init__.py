"""scikit-learn estimators: each fits a path, chooses one model and keeps it as `fit_`."""

from regpath.estimators.elastic_net import ElasticNetClassifier, ElasticNetRegressor
from regpath.estimators.subsets import SubsetClassifier, SubsetRegressor

__all__ = ["ElasticNetClassifier", "ElasticNetRegressor", "SubsetClassifier", "SubsetRegressor"]
