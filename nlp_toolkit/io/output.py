"""The one writer. It locks its target, writes it whole or not at all, and leaves no draft behind.

Work goes on in a hidden folder beside the target:

    .unfinished-NAME/lock       held for as long as a command works on the target
                     draft/     the new output, until it is complete
                     old/       a folder's earlier files, while the new ones move in
                     moving     the list of those new ones, so that a move that was cut short can be undone
"""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from nlp_toolkit.errors import InputError
from nlp_toolkit.io import receipts

UNFINISHED = ".unfinished-"  # the start of the hidden folder's name


@dataclass(frozen=True)
class Output:
    """A locked file or folder. What a resumable run keeps in `scratch` outlasts an interruption."""

    target: Path
    scratch: Path
    command: str | None  # which signs a receipt for what it writes
    overwrite: bool

    @contextmanager
    def draft(self) -> Iterator[Path]:
        """Yield a path to write the file or folder to. It takes the target's place only when the block ends well."""
        draft = self.scratch / "draft" / self.target.name
        draft.parent.mkdir()
        try:
            yield draft
            self.check_own()  # again, because a run can be long
            self._publish(draft)
        finally:
            self.tidy()

    def check_own(self) -> None:
        """Refuse a target that holds anything of a person's which would be lost."""
        if self.command and not self.overwrite:
            receipts.check(self.target, self.command)

    def tidy(self) -> None:
        """Undo a move that was cut short, and delete the draft."""
        moving = self.scratch / "moving"
        old = self.scratch / "old"
        if moving.exists():
            with suppress(ValueError):  # a list that is itself cut short means that nothing has moved
                self._take_back(json.loads(moving.read_bytes()))
            for name in receipts.files_in(old):
                _move(old / name, self.target / name)
            moving.unlink()
        for folder in (old, self.scratch / "draft"):
            shutil.rmtree(folder, ignore_errors=True)

    def _publish(self, draft: Path) -> None:
        receipt = receipts.sign(draft, self.command) if self.command else None
        if draft.is_dir() and self.target.is_dir():
            self._exchange_files(draft)
            return
        draft.replace(self.target)
        if receipt and self.target.is_file():
            receipt.replace(receipts.place_for(self.target))

    def _exchange_files(self, draft: Path) -> None:
        """All old files leave before any new one comes, so the two never mix. The folder's other files stay."""
        new = receipts.files_in(draft)
        moving = self.scratch / "moving"
        moving.write_text("[]", encoding="utf-8")
        written_before = receipts.listed(self.target)
        for name in sorted({*new, *written_before}):
            if (self.target / name).is_file():
                _move(self.target / name, self.scratch / "old" / name)
        moving.write_text(json.dumps(new), encoding="utf-8")
        for name in new:
            _move(draft / name, self.target / name)
        moving.unlink()

    def _take_back(self, new: list[str]) -> None:
        """Return to the draft those new files that had already moved in."""
        draft = self.scratch / "draft" / self.target.name
        for name in new:
            has_moved = not (draft / name).exists() and (self.target / name).exists()
            if has_moved:
                _move(self.target / name, draft / name)


@contextmanager
def claimed(
    target: str | os.PathLike[str], command: str | None = None, overwrite: bool = False, wait: float = 0
) -> Iterator[Output]:
    """Lock `target`, waiting at most `wait` seconds. A `command` may replace only its own earlier output."""
    final = Path(target).resolve()
    output = Output(final, _scratch_for(final), command, overwrite)
    try:
        with _locked(output.scratch, wait):
            output.tidy()
            _tidy_after_others(output.scratch)
            output.check_own()
            yield output
    except Timeout:
        raise InputError(
            f"Another run is writing to {target}. Wait until it has finished, or choose another `out`."
        ) from None


@contextmanager
def staged(target: str | os.PathLike[str], wait: float = 0) -> Iterator[Path]:
    """Claim `target` and yield its draft, for a write that needs no receipt."""
    with claimed(target, wait=wait) as output, output.draft() as draft:
        yield draft


def contents(folder: Path) -> list[str]:
    """The names in a folder, apart from hidden files."""
    return [entry.name for entry in folder.iterdir() if not entry.name.startswith(".")]


def _scratch_for(target: Path) -> Path:
    """On the target's own disk, so that a move is a rename."""
    name = f"{UNFINISHED}{target.name}"
    if target.is_dir():
        parent_is_on_another_disk = os.path.ismount(target)
        if parent_is_on_another_disk or not os.access(target.parent, os.W_OK):
            return target / name
    return target.parent / name


@contextmanager
def _locked(scratch: Path, wait: float) -> Iterator[None]:
    """The system releases the lock of a killed process. The folder goes at the end, unless something is kept in it."""
    scratch.mkdir(parents=True, exist_ok=True)  # not by tempfile, whose folders only their owner can read
    lock = FileLock(scratch / "lock")
    lock.acquire(timeout=wait)
    try:
        yield
    finally:
        with suppress(OSError):  # on Windows an open file stays, and releasing it deletes it
            (scratch / "lock").unlink()
        lock.release()
        with suppress(OSError):
            scratch.rmdir()


def _tidy_after_others(own_scratch: Path) -> None:
    """A killed run's draft may hold report text, so the next run in that folder deletes it, whatever its target."""
    for draft in list(own_scratch.parent.glob(f"{UNFINISHED}*/draft")):
        scratch = draft.parent
        target = scratch.with_name(scratch.name.removeprefix(UNFINISHED) or "output")
        with suppress(Timeout, OSError), _locked(scratch, wait=0):
            Output(target, scratch, command=None, overwrite=False).tidy()


def _move(file: Path, place: Path) -> None:
    place.parent.mkdir(parents=True, exist_ok=True)
    file.replace(place)
