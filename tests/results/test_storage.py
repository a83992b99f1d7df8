import os
import pickle

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_equal

import regpath as rp
from regpath.results import storage
from tests.conftest import Huber, call, every_family, sample

ATTRIBUTES = (
    *("coefs", "coef", "intercepts", "intercept", "df", "classes", "feature_names", "scales"),
    *("std_errors", "residuals", "aliased", "mean", "se", "predictions", "best_options"),
)


@pytest.fixture(params=["file", "pickle"])
def survives(request, tmp_path):
    """Check that a result is the same after a round trip, and return the copy."""

    def check(result, X, family=None):
        if request.param == "file":
            result.save(tmp_path / "result.npz")
            copy = rp.load(tmp_path / "result.npz", family=family)
        else:
            copy = pickle.loads(pickle.dumps(result))
        assert (type(copy), repr(copy)) == (type(result), repr(result))
        assert_equal(copy.table(), result.table())
        for name in ATTRIBUTES:
            assert_equal(getattr(copy, name, None), getattr(result, name, None))
        new, old = (getattr(each, "path", each) for each in (copy, result))
        assert repr(new.family) == repr(old.family)
        assert not new.values.flags.writeable
        assert_equal(new.predict(X), old.predict(X))
        assert_equal(new.criterion("ebic"), old.criterion("ebic"))
        return copy

    return check


@every_family
def test_every_kind_of_result(family, survives):
    X, y = sample(family, p=4, snr=0.5)
    options = {"family": family, "lambdas": [1e3, 0.05]}
    path = call(rp.enet_path, X, y, **options)
    cv = call(
        lambda X, y, **more: rp.cross_validate(rp.lasso_path, X, y, **more),
        *(X, y),
        **options | {"folds": 3, "keep": True, "grid": {"columns": [None, [0, 1], np.arange(3)]}},
    )
    empty = call(rp.lasso_path, X, y, family=family, lambdas=[1e3])
    for result in (path, path[1], path[1].refit(X, y), empty, empty[0].refit(X, y), cv):
        survives(result, X)


def test_wide_sparse_and_polynomial_results(survives):
    X, y = sample(n=20, p=200)
    for data in (X, sp.csc_array(X)):
        survives(rp.enet_path(data, y, l1_ratio=0.01, n_lambdas=3), data)
    survives(rp.ridge_path(X, y, n_lambdas=3), X)
    path = survives(rp.polynomial_path(X[:, 0] + 1000, y, max_degree=4), X[:, 0] + 1000)
    survives(path[3].refit(X[:, 0] + 1000, y), X[:, 0] + 1000)


def test_survival_curves(survives):
    (X, y), strata = sample("cox"), np.array(["a", "b"] * 40, object)
    fit = call(rp.lasso_path, X, y, family="cox", ties="breslow", strata=strata)[20]
    assert_equal(survives(fit, X).survival(X, [0.5, 1], strata), fit.survival(X, [0.5, 1], strata))


@pytest.mark.parametrize("labels", ["text", "dates"])
def test_frames_and_labels(survives, labels):
    pd = pytest.importorskip("pandas")
    X, y = sample("binomial")
    dates = pd.Categorical(pd.date_range("2020", periods=4).repeat(20))
    frame = pd.DataFrame({"__array__": X[:, 0], "é": list("abcd") * 20, "day": dates})
    frame["grade"] = pd.Categorical(np.arange(80) % 3, [2, 0, 1])
    y = pd.Series(np.where(y, "yes", "no") if labels == "text" else y.astype("datetime64[D]"))
    fit = rp.lasso_path(frame, y, family="binomial", lambdas=[0.01])[0]
    copy = survives(fit, frame[frame.columns[::-1]])
    assert_equal(copy.predict(frame, kind="class"), fit.predict(frame, kind="class"))


def test_a_custom_family(survives):
    X, y = sample()
    survives(rp.lasso_path(X, y, family=Huber(), n_lambdas=3), X, Huber())


@pytest.fixture
def file(tmp_path):
    rp.lasso_path(*sample(), n_lambdas=3).save(tmp_path / "model")
    return tmp_path / "model"


def test_a_file_asks_for_its_custom_family(file):
    rp.regress(*sample(), family=Huber()).save(file)
    with pytest.raises(ValueError, match="family=Huber"):
        rp.load(file)


def test_a_failed_write_leaves_the_old_file(file, monkeypatch):
    def fail(descriptor):
        raise OSError("disk full")

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError, match="disk full"):
        rp.regress(*sample()).save(file)
    assert list(file.parent.iterdir()) == [file]
    assert len(rp.load(file)) == 3


def test_a_missing_folder_is_reported_with_the_callers_name(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent.{1,2}model\.npz'$"):
        rp.lasso_path(*sample()).save(tmp_path / "absent" / "model.npz")


def test_damage_is_an_error(file):
    data = file.read_bytes()
    for damaged in (b"", data[: len(data) // 2], data[:150] + bytes(40) + data[190:]):
        file.write_bytes(damaged)
        with pytest.raises(ValueError, match="damaged"):
            rp.load(file)


@pytest.mark.parametrize("change", [lambda a: a[:-1], lambda a: a.astype(object)])
def test_arrays_that_disagree_or_need_pickle_are_refused(file, change):
    state = dict(np.load(file))
    for name in state:
        with open(file, "wb") as stream:
            np.savez(stream, **state | {name: change(state[name])})
        with pytest.raises(ValueError, match="Cannot load"):
            rp.load(file)


def test_a_newer_format_is_refused(file, monkeypatch):
    pickled = pickle.dumps(rp.load(file))
    monkeypatch.setattr(storage, "FORMAT", 0)
    for read in (lambda: rp.load(file), lambda: pickle.loads(pickled)):
        with pytest.raises(ValueError, match="newer regpath"):
            read()
