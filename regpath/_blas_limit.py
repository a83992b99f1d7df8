"""BLAS's thread limits, which are process-wide: the first call sets them and the last restores."""

from __future__ import annotations

import threading
from functools import cache
from typing import Any


class BlasLimit:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.users: set[object] = set()
        self.limit: Any = None

    def acquire(self, user: object, threads: int) -> None:
        with self.lock:
            self.users.add(user)
            if self.limit is None:
                self.limit = blas_libraries().limit(limits=threads)

    def release(self, user: object) -> None:
        with self.lock:
            self.users -= {user}
            if self.limit is not None and not self.users:
                self.limit.restore_original_limits()
                self.limit = None

    def reset(self) -> None:
        """In a forked child, which has none of the users and may have a lock that one held."""
        self.lock, self.users = threading.Lock(), set()
        self.release(None)


@cache
def blas_libraries() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
