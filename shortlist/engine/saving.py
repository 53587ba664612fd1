"""Saved models.

A model is a folder with `manifest.json` and one subfolder of arrays. A save writes a new subfolder, then
replaces the manifest in one step, so a reader sees the old model or the new one. Kernels trust their arrays,
so the manifest has a checksum of each file and of itself.
"""

import json
import os
import shutil
import time
import uuid
import zlib
from collections.abc import Collection
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from shortlist.data.changes import Carried, Change
from shortlist.data.data import Data
from shortlist.engine.config import parse_config
from shortlist.engine.document import Document
from shortlist.engine.model import Model
from shortlist.engine.sources import Origin
from shortlist.engine.state import decode, encode, state_type
from shortlist.errors import ShortlistError

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
_FORMAT = "shortlist-model"
_ARRAYS = "arrays-" + "[0-9a-f]" * 32
_ABANDONED_AFTER = 86_400
"""Seconds. A younger subfolder that no manifest names may belong to a save that is still running."""


def save_model(model: Model, changes: Carried, folder: Path) -> None:
    """`changes` are those that the model had after its fit."""
    _refuse_foreign(folder)
    arrays = folder / f"arrays-{uuid.uuid4().hex}"
    arrays.mkdir(parents=True)
    try:
        manifest = _write_arrays(model, changes, arrays)
        with (arrays / MANIFEST).open("w", encoding="utf-8") as file:
            json.dump(manifest | {"checksum": _digest(manifest)}, file, indent=1)
            _sync(file)
        _sync_folder(arrays)
    except BaseException:
        shutil.rmtree(arrays, ignore_errors=True)
        raise
    replaced = _peek(folder).get("arrays")
    (arrays / MANIFEST).replace(folder / MANIFEST)
    _sync_folder(folder)
    for other in set(folder.glob(_ARRAYS)) - {arrays}:
        if other.name == replaced or _age(other) > _ABANDONED_AFTER:
            shutil.rmtree(other, ignore_errors=True)


def load_model(folder: Path, allowed: Collection[str] | None) -> tuple[Model, Carried]:
    while True:
        manifest = _read_manifest(folder)
        try:
            return _restore(manifest, folder / manifest["arrays"], allowed)
        except OSError as error:
            if _peek(folder).get("arrays") == manifest["arrays"]:  # else a save overtook this load
                raise _damaged(folder, f"{Path(error.filename or '').name}: {error.strerror}") from None


def _write_arrays(model: Model, changes: Carried, arrays: Path) -> dict[str, Any]:
    names: dict[int, str] = {}
    held = []  # the id of an array that is freed may be given to the next
    checksums: dict[str, int] = {}

    def store(array: Any) -> str:
        if id(array) not in names:  # stages share arrays with the data, and with each other
            held.append(array)
            name = names[id(array)] = f"{len(names)}.{'npy' if isinstance(array, np.ndarray) else 'arrow'}"
            with (arrays / name).open("wb") as file:
                if isinstance(array, np.ndarray):
                    np.save(file, array, allow_pickle=False)
                else:
                    with pa.ipc.new_file(file, pa.schema({"values": array.type})) as writer:
                        writer.write(pa.record_batch({"values": array}))
                _sync(file)
            checksums[name] = _checksum(arrays / name)
        return names[id(array)]

    data, states = encode(model.data, Data, store), {}
    for step, _ in model.config.steps():
        try:
            states[step.address] = encode(model.states[step.address], state_type(step.stage), store)
        except ShortlistError as error:
            raise ShortlistError(f"{step.address} cannot be saved: {error}") from None
    heading = {"format": _FORMAT, "version": FORMAT_VERSION, "arrays": arrays.name}
    about = {"config": model.config.content, "origin": asdict(model.origin), "review": model.review}
    recorded = {name: store(pa.array(map(json.dumps, own), pa.large_string())) for name, own in changes.items() if own}
    return heading | about | {"changes": recorded, "data": data, "states": states, "files": checksums}


def _restore(manifest: dict[str, Any], arrays: Path, allowed: Collection[str] | None) -> tuple[Model, Carried]:
    @cache
    def fetch(name: str) -> Any:
        if _checksum(arrays / name) != manifest["files"][name]:
            raise _damaged(arrays.parent, f"{name} does not match its checksum")
        if name.endswith(".npy"):
            return np.asarray(np.load(arrays / name, mmap_mode="r", allow_pickle=False))
        return pa.ipc.open_file(pa.memory_map(str(arrays / name))).get_batch(0).column(0)

    config = parse_config(Document(manifest["config"]), allowed)
    data = decode(manifest["data"], Data, fetch)
    if manifest["data"]["record"]["seeds"] == manifest["data"]["record"]["events"]:
        data = replace(data, seeds=data.events)
    states = {}
    for step, _ in config.steps():
        try:
            states[step.address] = decode(manifest["states"][step.address], state_type(step.stage), fetch)
        except ShortlistError as error:
            raise error.at(step.address) from None
    changes = {
        store: [Change(*json.loads(text)) for text in fetch(name).to_pylist()]
        for store, name in manifest["changes"].items()
    }
    return Model(config, data, states, Origin(**manifest["origin"]), manifest["review"]), changes


def _peek(folder: Path) -> dict[str, Any]:
    """The folder's manifest, unchecked, or nothing."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
    except (OSError, ValueError):
        return {}
    return manifest if isinstance(manifest, dict) and manifest.get("format") == _FORMAT else {}


def _read_manifest(folder: Path) -> dict[str, Any]:
    if not (folder / MANIFEST).is_file():
        reason = f"it has no {MANIFEST}" if folder.exists() else "there is no such folder"
        raise ShortlistError(f"{folder} is not a saved model: {reason}")
    if not (manifest := _peek(folder)):
        raise _damaged(folder, f"{MANIFEST} cannot be read as a model's")
    if isinstance(version := manifest.get("version"), int) and version > FORMAT_VERSION:
        raise ShortlistError(
            f"{folder} was saved in format {version} by a newer Shortlist, and this one reads up to format "
            f"{FORMAT_VERSION}; upgrade Shortlist, or fit the model again"
        )
    if manifest.pop("checksum", None) != _digest(manifest):
        raise _damaged(folder, f"{MANIFEST} does not match its checksum")
    return manifest


def _refuse_foreign(folder: Path) -> None:
    """A save may replace a model, even a damaged one, but it never writes among other files."""
    if (
        folder.exists()
        and not _peek(folder)
        and not any(folder.glob(_ARRAYS))
        and (folder.is_file() or any(folder.iterdir()))
    ):
        raise ShortlistError(f"{folder} is neither empty nor a saved model; save to another folder")


def _damaged(folder: Path, reason: str) -> ShortlistError:
    return ShortlistError(f"the model in {folder} is damaged ({reason}); restore it from a copy, or fit it again")


def _digest(manifest: dict[str, Any]) -> int:
    return zlib.crc32(json.dumps(manifest, sort_keys=True).encode())


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while chunk := file.read(1 << 20):
            checksum = zlib.crc32(chunk, checksum)
    return checksum


def _age(path: Path) -> float:
    try:
        return time.time() - path.stat().st_mtime
    except FileNotFoundError:  # another save has just removed it
        return 0


def _sync(file: Any) -> None:
    file.flush()
    os.fsync(file.fileno())


def _sync_folder(folder: Path) -> None:
    if os.name == "posix":  # Windows cannot open a folder
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
