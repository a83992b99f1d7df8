"""Stored results: one JSON file for each setting of threads, memory order and seed."""

import json
from pathlib import Path

FOLDER = Path(__file__).parent / "results"


def _file(args):
    return FOLDER / f"threads{args.threads}-{args.order}-seed{args.seed}.json"


def load(args):
    return json.loads(_file(args).read_text()) if _file(args).exists() else {}


def save(args, name, record):
    FOLDER.mkdir(exist_ok=True)
    draft = _file(args).with_suffix(".tmp")
    draft.write_text(json.dumps({**load(args), name: record}))
    draft.replace(_file(args))
