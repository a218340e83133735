"""A command's hidden note of what it wrote. It tells that command's output from a file that a person made or edited."""

import hashlib
import json
from pathlib import Path
from typing import Any

from nlp_toolkit.errors import InputError

RECEIPT = ".receipt"  # in a folder, its name; beside a file, the end of its name
MEANT_TO_BE_EDITED = {"study.toml"}  # a person changes a setting there and runs the study again


def place_for(output: Path) -> Path:
    return output / RECEIPT if output.is_dir() else output.with_name(f".{output.name}{RECEIPT}")


def sign(output: Path, command: str) -> Path:
    """Write the receipt for a file or folder, and return where it is."""
    if output.is_dir():
        checksums = {name: _checksum(output / name) for name in files_in(output)}
    else:
        checksums = {output.name: _checksum(output)}
    place = place_for(output)
    place.write_text(json.dumps({"command": command, "files": checksums}, indent=1), encoding="utf-8")
    return place


def check(output: Path, command: str) -> None:
    """Refuse a file that `command` did not write as it stands, and a folder in which one of its files was edited."""
    receipt = _read(output)
    if output.is_file():
        is_own = receipt.get("command") == command and receipt["files"].get(output.name) == _checksum(output)
        if not is_own:
            raise InputError(
                f"{output} exists, and {command} did not write it as it stands. Choose another `out`, or add "
                "`overwrite=True` to replace it."
            )
        return
    for name in set(listed(output)) - MEANT_TO_BE_EDITED:
        if _checksum(output / name) != receipt["files"][name]:
            raise InputError(
                f"{output / name} has been changed since it was written, and the changes would be lost. "
                "Choose a new folder with `out`, or move that file away."
            )


def listed(folder: Path) -> list[str]:
    """The files of a folder that its receipt names."""
    written = _read(folder).get("files", {})
    if not written:
        return []  # without a search of what may be a large folder of the user's
    return [name for name in files_in(folder) if name in written]


def files_in(folder: Path) -> list[str]:
    """Every file in a folder and its subfolders, by its path from there."""
    return sorted(file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.is_file())


def _read(output: Path) -> dict[str, Any]:
    """Empty where there is none, or a damaged one."""
    try:
        receipt = json.loads(place_for(output).read_bytes())
        return {"command": receipt["command"], "files": dict(receipt["files"])}
    except (OSError, ValueError, KeyError, TypeError):
        return {}


def _checksum(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()
