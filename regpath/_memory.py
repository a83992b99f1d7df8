"""Refuse what cannot fit, before it is allocated."""


def spare_memory() -> float:
    import psutil

    return psutil.virtual_memory().available


def require_memory(size: float, what: str) -> None:
    """Refuse an allocation of `size` bytes that this machine cannot hold."""
    if size >= 2**28 and size > (available := spare_memory()):
        raise MemoryError(
            f"{what} needs {size / 1e9:,.1f} GB, and {available / 1e9:,.1f} GB is available."
        )
