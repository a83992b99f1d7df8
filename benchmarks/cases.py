"""Every case and target. A new case is one line of `CASES`."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from . import data, large, probes, variants
from .data import real, simulated


@dataclass(frozen=True)
class Case:
    """A task on some data, beside peers listed likely fastest first."""

    group: str
    label: str
    task: str
    load: Callable
    peers: str = ""
    options: dict = field(default_factory=dict)

    @property
    def name(self):
        return f"{self.group}/{self.label}"


@dataclass(frozen=True)
class Probe:
    """A figure of regpath's own: ``measure(X, y) -> (value, what was measured)``."""

    group: str
    label: str
    measure: Callable
    load: Callable
    target: str

    name = Case.name


def sim(n, p, shape, family="gaussian", **options):
    """Return the label and loader of a problem whose `shape` is 'ar0.5', 'equal0.5' or 'sparse'."""
    label = f"{family}-{n}x{p}-{shape}"
    if shape == "sparse":
        return label, simulated(n, p, family=family, density=0.002)
    structure = shape.rstrip("0123456789.")
    options.update(structure=structure, correlation=float(shape[len(structure) :]))
    return label, simulated(n, p, family=family, **options)


def few(n, p, shape, family="gaussian", snr=3.0):
    """Return a problem for subset search: ten true coefficients of 1."""
    return sim(n, p, shape, family, n_true=10, signs="positive", snr=snr)


def named(family, file, *response):
    return f"{family}-{file.split('/')[1].split('.')[0].removesuffix('_X')}", real(file, *response)


def reshaped(problem, family, suffix, change):
    label, load = problem
    return f"{family}-{label.split('-', 1)[1]}-{suffix}", lambda seed: change(*load(seed))


def case(group, task, problem, peers="", suffix="", **options):
    label, load = problem
    options = {"family": label.split("-")[0], **options}
    return Case(group, label + suffix, task, load, peers, options)


def path(group, problem, peers, suffix="", l1_ratio=1.0):
    return case(group, "path", problem, peers, suffix, l1_ratio=l1_ratio)


def select(group, problem, peers, criterion):
    return case(group, "select", problem, peers, f"-{criterion}", criterion=criterion)


def probe(group, measure, problem, target, suffix="", **options):
    label, load = problem
    return Probe(
        group, f"{measure.__name__}-{label}{suffix}", partial(measure, **options), load, target
    )


WIDE, TALL, GLM = "adelie glmnet celer sklearn", "sklearn adelie glmnet celer", "adelie glmnet"
MULTINOMIAL = "glmnet"  # adelie fits a group lasso over the classes, another problem
L0 = "abess L0Learn BeSS"
BIG, LONG = sim(1000, 20000, "ar0.5"), sim(100000, 200, "equal0.5")
CV_TALL, CV_WIDE = sim(50000, 200, "ar0.5"), sim(300, 10000, "ar0.5")
CV_LOGISTIC, LOGISTIC = sim(500, 5000, "ar0.5", "binomial"), few(1000, 40, "ar0.5", "binomial")
LONG_LOGISTIC = sim(20000, 200, "equal0.5", "binomial")
STEP_LOGISTIC = sim(2000, 60, "ar0.5", "binomial")
DIABETES = named("gaussian", "small/diabetes64.csv", "y")
OZONE = named("gaussian", "small/ozone35.csv", "y")
RIBOFLAVIN, EYEDATA = (
    named("gaussian", "wide/riboflavin.npz"),
    named("gaussian", "wide/eyedata.npz"),
)
CLASSES = simulated(2000, 100, family="multinomial", n_classes=20)
MILLION = simulated(2000, 1_000_000, density=0.001)
PROOF = {"time_limit": 60, "n_jobs": 2}

# fmt: off
CASES = [
    path("gaussian", sim(442, 64, "ar0.5"), TALL),
    path("gaussian", sim(100, 5000, "equal0.5"), WIDE),
    path("gaussian", BIG, WIDE),
    path("gaussian", sim(500, 5000, "equal0.5"), WIDE),
    path("gaussian", sim(500, 10000, "ar0.5"), "adelie glmnet sklearn", "-enet", l1_ratio=0.5),
    path("gaussian", sim(5000, 1000, "ar0.8"), TALL),
    path("gaussian", LONG, TALL),
    path("gaussian-sparse", sim(10000, 50000, "sparse"), "glmnet adelie celer sklearn"),
    path("glm", sim(100, 5000, "equal0.5", "binomial"), GLM),
    path("glm", sim(1000, 10000, "ar0.5", "binomial"), GLM),
    path("glm", LONG_LOGISTIC, GLM),
    path("glm", sim(5000, 500, "ar0.5", "poisson"), GLM),
    path("glm", sim(500, 2000, "ar0.5", "multinomial"), MULTINOMIAL),
    path("glm", sim(500, 2000, "ar0.5", "cox"), GLM),
    path("glm-sparse", sim(10000, 50000, "sparse", "binomial"), "glmnet adelie"),
    path("glum", sim(5000, 100, "ar0.5", "gamma"), "glum"),
    path("glum", sim(5000, 100, "ar0.5", "tweedie"), "glum"),
    path("real", named("gaussian", "small/prostate.csv", "lpsa"), TALL),
    path("real", named("gaussian", "course/gas_mileage.csv", "Mpg"), TALL),
    path("real", named("gaussian", "course/pred_weight.csv", "weight"), TALL),
    path("real", named("gaussian", "small/longley.csv", "TOTEMP"), TALL),
    path("real", named("gaussian", "small/la_ozone.csv", "upo3"), TALL),
    path("real", DIABETES, TALL),
    path("real", named("gaussian", "small/hitters.csv", "Salary"), TALL),
    path("real", OZONE, TALL),
    path("real", RIBOFLAVIN, WIDE),
    path("real", EYEDATA, WIDE),
    path("real", named("gaussian", "sparse/we8there_X.npz"), "glmnet adelie celer sklearn"),
    path("real", named("binomial", "small/saheart.csv", "chd"), GLM),
    path("real", named("binomial", "small/spambase.csv.gz", "spam"), GLM),
    path("real", named("binomial", "wide/leukemia7129.npz"), GLM),
    path("real", named("binomial", "wide/colon.npz"), GLM),
    path("real", named("multinomial", "wide/khan.npz"), MULTINOMIAL),
    path("real", named("multinomial", "sparse/we8there_X.npz"), MULTINOMIAL),
    path("real", named("poisson", "small/quine.csv", "Days"), GLM),
    path("real", named("poisson", "small/biochemists.csv", "art"), GLM),
    path("real", named("cox", "small/veteran.csv", "time", "status"), GLM),
    path("real", named("cox", "small/pbc.csv", "time", "status"), GLM),
    path("real", named("cox", "small/nki70.csv", "time", "event"), GLM),
    path("real", named("cox", "wide/sorlie.npz"), GLM),
    path("hard", sim(1000, 1000, "ar0.5"), TALL),
    path("hard", sim(300, 3000, "ar0.99"), WIDE),
    path("hard", sim(2000, 300, "equal0.99"), TALL),
    path("hard", sim(200, 5000, "ar0.5"), "glmnet adelie sklearn", "-enet0.01", l1_ratio=0.01),
    path("hard", sim(200, 2000, "ar0.5", "binomial"), GLM, "-enet0.01", l1_ratio=0.01),
    path("hard", sim(400, 400, "ar0.5", "binomial"), GLM),
    path("hard", reshaped(sim(20000, 100, "ar0.5"), "binomial", "rare", data.rare_events), GLM),
    path("hard", reshaped(sim(2000, 200, "ar0.5", "cox"), "cox", "ties", data.heavy_ties), GLM),
    path("hard", reshaped(sim(500, 5000, "ar0.5"), "gaussian", "binary", data.binary), WIDE),
    path("hard", ("multinomial-2000x100-20-classes", CLASSES), MULTINOMIAL),
    path("hard", ("gaussian-2000x1000000-sparse", MILLION), "glmnet adelie"),
    case("cv", "cv", CV_TALL, "LassoCV cv.glmnet"),
    case("cv", "cv", CV_WIDE, "cv.glmnet LassoCV"),
    case("cv", "cv", CV_LOGISTIC, "cv.glmnet"),
    case("ridge", "ridge", sim(442, 64, "ar0.5"), "RidgeCV"),
    case("ridge", "ridge", sim(50000, 300, "ar0.5"), "RidgeCV"),
    case("ridge", "ridge", sim(500, 20000, "ar0.5"), "RidgeCV"),
    case("ridge", "ridge", sim(2000, 1500, "ar0.5"), "RidgeCV"),
    case("vif", "vif", sim(5000, 500, "ar0.5"), "statsmodels"),
    case("subsets", "subsets", few(1000, 40, "ar0.8", snr=1), "lmSubsets leaps"),
    case("subsets", "subsets", few(1000, 50, "ar0.8", snr=1), "lmSubsets leaps"),
    case("subsets", "subsets", few(1000, 60, "ar0"), "lmSubsets leaps"),
    case("subsets", "subsets", few(100, 50, "ar0.5", snr=2), "lmSubsets leaps"),
    case("subsets", "subsets", OZONE, "lmSubsets leaps"),
    select("criterion", few(1000, 60, "ar0.8", snr=1), "lmSelect", "aic"),
    select("criterion", few(1000, 60, "ar0.8", snr=1), "lmSelect", "bic"),
    select("criterion", few(1000, 80, "ar0.8", snr=1), "lmSelect", "bic"),
    select("criterion", few(1000, 100, "ar0"), "lmSelect", "bic"),
    select("criterion", LOGISTIC, "BranchGLM", "aic"),
    select("criterion", LOGISTIC, "BranchGLM", "bic"),
    case("proofs", "subsets", DIABETES, **PROOF),
    case("proofs", "subsets", few(1000, 100, "ar0.8", snr=1), **PROOF),
    case("proofs", "subsets", few(1000, 150, "ar0"), **PROOF),
    case("proofs", "subsets", LOGISTIC, **PROOF),
    *(
        case("reach", "subsets", few(1000, p, shape, family, snr), **PROOF)
        for shape, family, snr, columns in [
            ("ar0", "gaussian", 3, (60, 100, 140, 180, 220, 260)),
            ("ar0.8", "gaussian", 1, (40, 60, 80, 100, 120, 140)),
            ("ar0.5", "binomial", 3, (30, 40, 50, 60)),
        ]
        for p in columns
    ),
    case("stepwise", "stepwise", sim(2000, 100, "ar0.5"), "step", direction="both"),
    case("stepwise", "stepwise", STEP_LOGISTIC, "step", direction="both"),
    case("stepwise", "stepwise", STEP_LOGISTIC, "BranchGLM", "-forward", direction="forward"),
    case("l0", "l0", sim(200, 2000, "ar0.7"), L0, max_size=40),
    case("l0", "l0", BIG, L0, max_size=40),
    case("l0", "l0", sim(20000, 500, "equal0.5", snr=1), L0, max_size=40),
    case("l0", "l0", sim(1000, 2000, "ar0.5", "binomial"), L0, max_size=30),
    case("l0-more", "l0", sim(500, 1000, "ar0.5", "cox"), "abess BeSS", max_size=25),
    case("l0-more", "l0", RIBOFLAVIN, L0, max_size=16),
    case("l0-more", "l0", EYEDATA, L0, max_size=25),
    case("ista", "ista", sim(500, 5000, "ar0.5"), "pylops", fraction=0.05),
    probe("floors", probes.syrks, LONG, "<= 1.5"),
    probe("floors", probes.milliseconds, sim(100, 10, "ar0.5"), "<= 0.3"),
    probe("floors", probes.paths_per_cv, CV_TALL, "<= 3"),
    probe("floors", probes.forward_passes, sim(1000, 100000, "ar0.5"), "<= 50"),
    probe("threads", probes.path_speedup, BIG, ">= 1.5"),
    probe("threads", probes.path_speedup, LONG_LOGISTIC, ">= 1.5", family="binomial"),
    probe("threads", probes.cv_speedup, CV_WIDE, ">= 1.7"),
    probe("threads", probes.cv_speedup, CV_LOGISTIC, ">= 1.7", family="binomial"),
    probe("threads", probes.search_speedup, DIABETES, ">= 1.7"),
    probe("memory", probes.path_memory, BIG, "<= 0.8", "-F", order="F"),
    probe("memory", probes.path_memory, BIG, "<= 0.8", "-C", order="C"),
    probe("memory", probes.path_memory, LONG, "<= 0.1", "-F", order="F"),
    probe("memory", probes.path_memory, LONG, "<= 0.1", "-C", order="C"),
    probe("memory", probes.search_growth, few(1000, 160, "ar0.8", snr=1), "<= 1.1"),
    *(
        probe("overhead", probes.frame, problem, "<= 1", f"-{library}", library=library)
        for library in ("pandas", "polars", "pyarrow")
        for problem in (sim(442, 64, "ar0.5"), sim(20000, 200, "ar0.5"))
    ),
    probe("overhead", probes.estimator, sim(442, 64, "ar0.5"), "<= 1"),
    probe("overhead", probes.estimator, sim(500, 5000, "ar0.5"), "<= 1"),
    *(
        Probe("large", label, partial(measure, **options), simulated(2, 1), target)
        for label, measure, options, target in [
            ("int8-map-gigabytes", large.mapped, {"measure": "gigabytes"}, "<= 1"),
            ("int8-map-passes", large.mapped, {"measure": "passes"}, "<= 25"),
            ("int8-map-10x-columns", large.mapped_growth, {}, "<= 12"),
            *(
                (f"{name}-map-{route}", large.paged, {"route": route, "shape": shape}, "<= 0.5")
                for name, shape in (("wide", (1000, 30_000)), ("tall", (25_000, 1200)))
                for route in large.PAGED
            ),
            ("dask-cv-over-gram", large.dask_cv, {}, "<= 1.5"),
            ("dask-cv-10x-rows", large.dask_growth, {}, "<= 12"),
            ("dask-logistic", large.dask_logistic, {}, ">= 10"),
        ]
    ),
    *(
        Probe(group, name, partial(measure, name=name), simulated(2, 1), target)
        for group, measure, target in [
            ("inputs", variants.worst_input, "<= 3"), ("growth", variants.worst_growth, "<= 15")
        ]
        for name in variants.CALLS
    ),
    probe("interrupt", probes.deafness, sim(4000, 3000, "ar0.5"), "<= 1"),
    Probe("import", "milliseconds", probes.import_time, simulated(2, 1), "<= 50"),
]
# fmt: on

TARGETS = {
    "gaussian": "default 3, none below 1; matched 10",
    "gaussian-sparse": "matched 5",
    "glm": "default 3, none below 1; matched 10",
    "glm-sparse": "matched 5",
    "glum": "matched: none below 1",
    "real": "matched: none below 1",
    "hard": "matched: none below 1",
    "cv": "4, none below 2",
    "ridge": "10, none below 2",
    "vif": "100",
    "subsets": "30, none below 10",
    "criterion": "10",
    "proofs": "all sizes proven in 60 s on two threads",
    "stepwise": "step: gaussian 100, binomial 60; BranchGLM 10",
    "l0": "3, none below 1; gaussian L0Learn 10; best loss at 90% of sizes",
    "l0-more": "best loss at 90% of sizes",
    "ista": "matched 10",
}
