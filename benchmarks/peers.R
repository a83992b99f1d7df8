# The R peers, and the worker that runs them. Each peer takes the data `d` and the options `o`,
# and returns the timed call and a function from its result to the answer.

response <- function(d, o) {
  switch(o$family, cox = survival::Surv(d$y[, 1], d$y[, 2]), multinomial = factor(d$y), d$y)
}

as_frame <- function(d) data.frame(d$X, y = d$y)

glmnet_arguments <- function(d, o) {
  arguments <- list(family = o$family, alpha = if (is.null(o$l1_ratio)) 1 else o$l1_ratio)
  tight <- if (!is.null(o$tol)) list(thresh = o$tol, maxit = 1e8)
  if (packageVersion("glmnet") < "5.0") return(c(arguments, tight))
  c(arguments, list(control = as.list(tight), cox.ties = "efron"))
}

glmnet_call <- function(method, d, o, ...) {
  arguments <- c(list(quote(X), quote(y), ...), glmnet_arguments(d, o))
  scope <- list2env(list(X = d$X, y = response(d, o)))
  function() do.call(method, arguments, envir = scope)
}

glmnet_models <- function(fit) {
  rows <- function(beta) t(as.matrix(beta))
  if (is.list(fit$beta)) {
    return(list(coefs = simplify2array(lapply(fit$beta, rows)), intercepts = t(fit$a0)))
  }
  list(coefs = rows(fit$beta), intercepts = if (is.null(fit$a0)) 0 * fit$lambda else fit$a0)
}

peers <- list(
  grid = function(d, o) list(
    glmnet_call(glmnet::glmnet, d, o), function(fit) list(length = length(fit$lambda))
  ),
  glmnet = function(d, o) list(
    glmnet_call(glmnet::glmnet, d, o, lambda = d$lambdas), glmnet_models
  ),
  cv.glmnet = function(d, o) list(
    glmnet_call(glmnet::cv.glmnet, d, o, lambda = d$lambdas, foldid = d$folds + 1),
    function(cv) c(glmnet_models(cv$glmnet.fit), list(chosen = cv$lambda.min))
  ),
  leaps = function(d, o) list(
    function() leaps::regsubsets(d$X, d$y, nvmax = ncol(d$X), really.big = TRUE),
    function(fit) list(coefs = summary(fit)$which[, colnames(d$X)])
  ),
  lmSubsets = function(d, o) list(
    function() lmSubsets::lmSubsets(d$X, d$y),
    function(fit) list(coefs = as.matrix(fit$subset)[-1, -1])
  ),
  lmSelect = function(d, o) list(
    function() lmSubsets::lmSelect(d$X, d$y, penalty = toupper(o$criterion)),
    function(fit) list(coefs = as.matrix(fit$subset)[1, -1])
  ),
  BranchGLM = function(d, o) {
    frame <- as_frame(d)
    arguments <- list(
      y ~ ., data = frame, family = o$family, link = "logit", showprogress = FALSE,
      parallel = o$threads > 1, nthreads = o$threads
    )
    arguments$type <- o$direction
    if (!is.null(o$criterion)) arguments$metric <- toupper(o$criterion)
    list(
      function() do.call(BranchGLM::VariableSelection, arguments),
      function(fit) list(coefs = coef(fit)[colnames(d$X), 1])
    )
  },
  step = function(d, o) {
    frame <- as_frame(d)
    list(
      function() {
        null <- if (o$family == "gaussian") lm(y ~ 1, frame) else glm(y ~ 1, o$family, frame)
        step(null, reformulate(colnames(d$X)), direction = o$direction, trace = 0)
      },
      function(fit) list(coefs = colnames(d$X) %in% names(coef(fit)))
    )
  },
  L0Learn = function(d, o) list(
    function() {
      loss <- if (o$family == "gaussian") "SquaredError" else "Logistic"
      L0Learn::L0Learn.fit(d$X, d$y, loss = loss, algorithm = "CDPSI", maxSuppSize = o$max_size)
    },
    function(fit) list(coefs = t(as.matrix(fit$beta[[1]])))
  ),
  BeSS = function(d, o) list(
    function() {
      BeSS::bess(d$X, d$y, o$family, method = "sequential", s.list = 1:o$max_size, epsilon = 0)
    },
    function(fit) list(coefs = t(fit$beta))
  )
)

read_data <- function(request) {
  d <- Map(function(name, shape) {
    values <- readBin(file.path(request$folder, name), "double", prod(shape))
    if (length(shape) > 1) dim(values) <- shape
    values
  }, names(request$shapes), request$shapes)
  if (is.null(d$indptr)) {
    colnames(d$X) <- paste0("x", seq_len(ncol(d$X)))
  } else {
    d$X <- Matrix::sparseMatrix(d$indices + 1, p = d$indptr, x = d$values, dims = d$shape)
  }
  d
}

write_answer <- function(folder, arrays) {
  Map(function(name, values) {
    writeBin(as.double(values), file.path(folder, name))
    as.list(if (is.null(dim(values))) length(values) else dim(values))
  }, names(arrays), arrays)
}

handle <- function(request) {
  switch(request$do,
    version = {
      library(request$package, character.only = TRUE)
      list(version = as.character(packageVersion(request$package)))
    },
    prepare = {
      data <- read_data(request)
      peer <<- peers[[request$peer]](data, request$options)
      gc()
      list(ready = TRUE)
    },
    run = {
      start <- Sys.time()
      result <<- peer[[1]]()
      list(seconds = as.double(Sys.time() - start, units = "secs"))
    },
    answer = list(shapes = write_answer(request$folder, peer[[2]](result)))
  )
}

input <- file("stdin", "r")
while (length(line <- readLines(input, 1))) {
  reply <- tryCatch(
    suppressWarnings(handle(jsonlite::fromJSON(line))),
    error = function(error) list(failure = conditionMessage(error))
  )
  cat("\n@", jsonlite::toJSON(reply, auto_unbox = TRUE, digits = NA), "\n", sep = "")
  flush(stdout())
}
