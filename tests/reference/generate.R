# Reads the problems from generate.py on standard input, and writes R's results as JSON.
suppressMessages({
  library(glmnet)
  library(survival)
})
request <- jsonlite::fromJSON(readLines(file("stdin"), warn = FALSE))
problems <- request$data
tight <- list(thresh = 1e-16, maxit = 1e8, epsnr = 1e-14, mxitnr = 1000)

# `uses` names the optional arrays of a problem that a fit is given.
problem <- function(data, uses) problems[[data]][c("X", "y", uses)]
describe <- function(data, uses, options = list()) {
  list(data = data, family = family_of(data), uses = I(as.character(uses)),
       options = if (length(options)) options else setNames(list(), character()))
}
family_of <- function(data) if (data == "wide") "gaussian" else data
or <- function(value, default) if (is.null(value)) default else value
surv <- function(d) {
  if (is.null(d$start)) Surv(d$y[, 1], d$y[, 2]) else Surv(d$start, d$y[, 1], d$y[, 2])
}
glm_family <- function(family) {
  switch(family,
    gamma = Gamma("log"),
    tweedie = statmod::tweedie(var.power = 1.5, link.power = 0),
    negative_binomial = MASS::negative.binomial(2),
    get(family)()
  )
}

glmnet_arguments <- function(data, uses, o) {
  d <- problem(data, uses)
  family <- family_of(data)
  y <- switch(family, cox = surv(d), multinomial = factor(d$y), d$y)
  if (!is.null(d$strata)) y <- stratifySurv(y, d$strata + 1)
  if (family %in% c("gamma", "tweedie", "negative_binomial")) family <- glm_family(family)
  list(
    x = d$X, y = y, family = family, weights = d$weights, offset = d$offset,
    alpha = or(o$l1_ratio, 1), penalty.factor = or(o$penalty_factor, rep(1, ncol(d$X))),
    lower.limits = or(o$bounds[1], -Inf), upper.limits = or(o$bounds[2], Inf),
    intercept = or(o$intercept, TRUE), standardize = or(o$standardize, TRUE),
    cox.ties = or(o$ties, "efron"), control = tight
  )
}

grid <- function(arguments, count) {
  top <- do.call(glmnet, arguments)$lambda[1]
  signif(top * 0.02^seq(0.05, 1, length.out = count), 4)
}

path <- function(data, uses = NULL, ...) {
  arguments <- glmnet_arguments(data, uses, list(...))
  lambdas <- grid(arguments, 6)
  fit <- do.call(glmnet, c(arguments, list(lambda = lambdas)))
  rows <- function(beta) t(as.matrix(beta))
  several <- is.list(fit$beta)
  c(describe(data, uses, list(...)), list(
    lambdas = lambdas,
    coefs = if (several) simplify2array(lapply(fit$beta, rows)) else rows(fit$beta),
    intercepts = if (several) t(fit$a0) else or(fit$a0, 0 * lambdas)
  ))
}

validation <- function(data, uses = NULL) {
  arguments <- glmnet_arguments(data, uses, list())
  lambdas <- grid(arguments, 20)
  cv <- do.call(cv.glmnet, c(arguments, list(lambda = lambdas, foldid = problems[[data]]$folds + 1)))
  c(describe(data, uses), list(
    lambdas = lambdas, mean = cv$cvm, se = cv$cvsd,
    lambda_min = cv$lambda.min, lambda_1se = cv$lambda.1se
  ))
}

regression <- function(data, uses = NULL) {
  d <- problem(data, uses)
  fit <- glm(d$y ~ d$X, glm_family(data), weights = d$weights, offset = d$offset,
             control = glm.control(epsilon = 1e-15, maxit = 200))
  # summary.glm would estimate a dispersion, though a known theta fixes it at 1.
  report <- summary(fit, dispersion = if (data == "negative_binomial") 1)
  table <- report$coefficients
  c(describe(data, uses), list(
    estimates = table[, 1], std_errors = table[, 2], p_values = table[, 4],
    dispersion = report$dispersion, deviance = fit$deviance, null_deviance = fit$null.deviance,
    loglik = as.numeric(logLik(fit)), aic = fit$aic, leverage = hatvalues(fit),
    cooks_distance = cooks.distance(fit, dispersion = report$dispersion),
    deviance_residuals = residuals(fit, "deviance")
  ))
}

cox <- function(ties, uses = NULL) {
  d <- problem("cox", uses)
  frame <- data.frame(d$X, group = or(d$strata, 0), shift = or(d$offset, 0), w = or(d$weights, 1))
  terms <- c(paste0("X", seq_len(ncol(d$X))), if (!is.null(d$strata)) "strata(group)",
             if (!is.null(d$offset)) "offset(shift)")
  fit <- coxph(reformulate(terms, quote(surv(d))), frame, weights = w, ties = ties, robust = FALSE,
               model = TRUE, control = coxph.control(eps = 1e-12, toler.chol = 1e-14, iter.max = 100))
  times <- c(0.5, 1, 2, 3.5, 5, 8)
  curve <- function(i) summary(survfit(fit, frame[i, ]), times = times, extend = TRUE)$surv
  table <- summary(fit)$coefficients
  c(describe("cox", uses, list(ties = ties)), list(
    estimates = coef(fit), std_errors = sqrt(diag(vcov(fit))), p_values = table[, "Pr(>|z|)"],
    null_loglik = fit$loglik[1], loglik = fit$loglik[2], aic = AIC(fit),
    score_residuals = residuals(fit, "score", weighted = TRUE), dfbeta = residuals(fit, "dfbeta"),
    martingale_residuals = residuals(fit), times = times, survival = t(sapply(1:3, curve))
  ))
}

steps <- function(data, direction, uses = NULL, criterion = "aic") {
  d <- problem(data, uses)
  frame <- setNames(data.frame(d$X), paste0("x", seq_len(ncol(d$X)) - 1))
  if (!is.null(d$factor)) {
    # Cut from a true column, which it replaces, so that the factor is worth choosing.
    frame$x0 <- cut(rank(frame$x0 + d$factor, ties.method = "first"), 3, c("a", "b", "c"))
  }
  full <- reformulate(names(frame), "y")
  frame$y <- d$y
  start <- if (direction == "backward") full else y ~ 1
  fit <- if (data == "gaussian") lm(start, frame) else glm(start, data, frame)
  k <- if (criterion == "aic") 2 else log(nrow(frame))
  trace <- capture.output(fit <- step(fit, full, direction = direction, k = k))
  c(describe(data, NULL, list(direction = direction, criterion = criterion)), list(
    moves = I(as.character(fit$anova$Step[-1])), deviance = I(fit$anova[["Resid. Dev"]]),
    aic = I(fit$anova$AIC), selected = I(labels(terms(fit))), trace = paste(trace, collapse = "\n")
  ), if (!is.null(d$factor)) list(x0 = as.character(frame$x0)))
}

subsets <- function(table) {
  fit <- summary(leaps::regsubsets(table$X, table$y, nvmax = ncol(table$X), really.big = TRUE))
  supports <- lapply(seq_along(fit$rss), function(size) I(unname(which(fit$which[size, -1])) - 1))
  list(names = table$names, supports = supports, rss = fit$rss, cp = fit$cp, adj_r2 = fit$adjr2)
}

both <- c("weights", "offset")
factors <- c(0, 0.5, 1, 1, 1.5, 2) # they sum to p, so glmnet's rescaling changes nothing
glms <- c("gaussian", "binomial", "poisson", "gamma", "tweedie", "negative_binomial")
each <- function(names, f, suffix = "") setNames(lapply(names, f), paste0(names, suffix))
cox_cases <- function(f) {
  uses <- list(NULL, "weights", "strata", "start", c(both, "strata", "start"))
  suffixes <- c("", "_weights", "_strata", "_start", "_all")
  do.call(c, Map(function(u, s) each(c("efron", "breslow"), function(t) f(t, u), s), uses, suffixes))
}
cox_paths <- cox_cases(function(ties, uses) path("cox", uses, ties = ties))
directions <- c("both", "forward", "backward")
packages <- c("base", "glmnet", "survival", "leaps", "MASS", "statmod")

results <- list(
  glmnet = c(
    each(c(glms, "multinomial", "wide"), path),
    each(c(glms, "wide"), function(data) path(data, both, l1_ratio = 0.5), "_enet_weights_offset"),
    each(c("gaussian", "binomial", "wide"), function(data) path(data, l1_ratio = 0.5), "_enet"),
    each(c("gaussian", "multinomial"), function(data) path(data, "weights"), "_weights"),
    each(glms[1:2], function(data) path(data, "offset"), "_offset"),
    each(glms[1:2], function(data) path(data, penalty_factor = factors), "_penalty_factor"),
    each(glms[1:2], function(data) path(data, bounds = c(-0.1, 0.2)), "_bounds"),
    each(glms[1:2], function(data) path(data, intercept = FALSE), "_no_intercept"),
    each(glms[1:2], function(data) path(data, standardize = FALSE), "_unstandardized"),
    list(gaussian_enet_no_intercept = path("gaussian", l1_ratio = 0.5, intercept = FALSE)),
    setNames(cox_paths, paste0("cox_", names(cox_paths)))
  ),
  cv_glmnet = c(each(glms[1:2], validation), gaussian_weights = list(validation("gaussian", "weights"))),
  glm = c(each(glms, regression), each(glms, function(data) regression(data, both), "_weights_offset")),
  coxph = cox_cases(cox),
  step = c(
    each(directions, function(way) steps("gaussian", way), "_gaussian"),
    each(directions, function(way) steps("binomial", way), "_binomial"),
    each(directions, function(way) steps("gaussian", way, "factor"), "_factor"),
    list(both_gaussian_bic = steps("gaussian", "both", criterion = "bic"))
  ),
  leaps = lapply(request$tables, subsets),
  versions = each(packages, function(name) as.character(packageVersion(name)))
)
cat(jsonlite::toJSON(results, auto_unbox = TRUE, digits = I(12), na = "null"))
