"""The Python loops that drive the kernels over a `Problem`."""
