"""From a caller's input to one checked `Problem`."""
