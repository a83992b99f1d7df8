"""One module per method: check the options, build the problem, solve, wrap the result."""
