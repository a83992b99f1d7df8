"""The versioned state of a result, which both files and pickles carry.

The state is a JSON header and named arrays. In the header, {"__array__": name} is an array.
"""

from __future__ import annotations

import json
import os
import pathlib
import uuid
from dataclasses import fields
from functools import partial
from typing import Any

import numpy as np

from regpath.families import BUILT_IN, Family, is_built_in
from regpath.results.context import Context, schema_from
from regpath.results.fit import Fit
from regpath.results.path import Path
from regpath.results.regression import Regression
from regpath.results.result import Result
from regpath.results.validation import CrossValidation, plain

FORMAT = 1
State = dict[str, Any]
FITS = {"Fit": Fit, "Regression": Regression}


def describe(result: Result) -> dict[str, Any]:
    path: Path = getattr(result, "path", result)  # type: ignore[arg-type]
    context = {field.name: getattr(path.context, field.name) for field in fields(Context)}
    family = path.family
    built_in = is_built_in(family)
    context |= {
        "family": [family.name, vars(family)] if built_in else [type(family).__name__, None],
        "schema": [path.context.schema.width, path.context.schema.sources],
        "dispersion": path.context.dispersion(),
    }
    header = {
        "format": FORMAT,
        "kind": type(result).__name__,
        "context": context,
        "models": [path.used, path.values, path.levels, dict(path.facts)],
    }
    if isinstance(result, CrossValidation):
        options = {name: plain(value) for name, value in result.best_options.items()}
        arrays = [result.scores, result.fold_weights, result.predictions]
        header["validation"] = [*arrays, options, result.metric, result.sign, dict(result.listing)]
    return header


def state_of(result: Result) -> State:
    state: State = {}

    def set_aside(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        state[name := f"array{len(state)}"] = value
        return {"__array__": name}

    header = json.dumps(describe(result), default=set_aside)
    return state | {"header": np.frombuffer(header.encode(), np.uint8)}


def pickled(result: Result) -> tuple[State, Family | None]:
    """The arguments of `restore`. Only a caller's own family is pickled as an object."""
    family = getattr(result, "path", result).family  # type: ignore[union-attr]
    return state_of(result), None if is_built_in(family) else family


def restore(state: State, family: Family | None = None) -> Any:
    header = json.loads(
        state["header"].tobytes(),
        object_hook=lambda item: state[item["__array__"]] if "__array__" in item else item,
    )
    if header["format"] > FORMAT:
        raise Unreadable(f"it has format {header['format']}, so it needs a newer regpath")
    context = header["context"]
    name, settings = context["family"]
    if settings is None and family is None:
        raise Unreadable(f"it was fitted with your own family; pass family={name}(...) to load")
    context |= {
        "family": family if settings is None else BUILT_IN[name](**settings),
        "schema": schema_from(*context["schema"]),
        "dispersion": partial(float, context["dispersion"]),
    }
    path = Path(Context(**context), *header["models"])
    check(path)
    if header["kind"] == "CrossValidation":
        return CrossValidation(path, *header["validation"])
    return path if header["kind"] == "Path" else FITS[header["kind"]](path)


class Unreadable(ValueError):
    """A state that this version cannot restore."""


def check(path: Path) -> None:
    (m, used, width), columns = path.values.shape, path.context.schema.width
    if not (
        path.levels.shape == (m, width)
        and path.used.shape == (used,)
        and path.used.dtype.kind == "i"
        and np.all((path.used >= 0) & (path.used < columns))
        and path.scales.shape == (columns,)
        and all(len(values) == m for values in path.facts.values())
        and {"deviance", "converged"} <= set(path.facts)
    ):
        raise Unreadable("its arrays do not agree")


def save(result: Result, file: str | os.PathLike[str]) -> None:
    target = pathlib.Path(file)
    draft = target.with_name(f".{target.name}.{uuid.uuid4().hex}")
    try:
        with open(draft, "wb") as stream:
            np.savez_compressed(stream, **state_of(result))
            stream.flush()
            os.fsync(stream.fileno())
        os.replace(draft, target)
    except OSError as error:
        if error.filename is None:
            raise
        raise OSError(error.errno, error.strerror, os.fspath(file)) from None  # not the draft's
    finally:
        draft.unlink(missing_ok=True)


def load(file: str | os.PathLike[str], *, family: Family | None = None) -> Any:
    """Read a `Path`, `Fit` or `CrossValidation` that `save` wrote. No code in the file is run.

    A file cannot hold a `Family` of your own, so pass that as `family`.
    """
    with open(file, "rb") as stream:
        try:
            return restore(dict(np.load(stream, allow_pickle=False)), family)
        except Unreadable as error:
            raise ValueError(f"Cannot load {os.fspath(file)}: {error}.") from None
        except Exception as error:  # damage can surface in the zip, zlib, NumPy or JSON layer
            raise ValueError(
                f"Cannot load {os.fspath(file)}: it is damaged, or regpath did not write it."
            ) from error
