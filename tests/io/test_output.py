"""The one writer: locks, receipts, and failures at the worst moment."""

import errno
import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import pandas as pd
import pytest

import nlp_toolkit as nt
from nlp_toolkit.io.output import claimed, staged
from nlp_toolkit.io.receipts import files_in
from nlp_toolkit.io.writing import write_table

OLD = {"a.csv": "old", "gone.csv": "old", "private/b.csv": "old"}
NEW = {"a.csv": "new", "added.csv": "new", "private/b.csv": "new"}
KILLED_AT_A_RENAME = """
import os, sys
from pathlib import Path
from nlp_toolkit.io.output import staged
renames, replace = iter(range(int(sys.argv[2]), -1, -1)), Path.replace
Path.replace = lambda *paths: replace(*paths) if next(renames) else os._exit(9)
with staged(sys.argv[1]) as draft:
    (draft / "private").mkdir(parents=True)
    for name in ("a.csv", "added.csv", "private/b.csv"):
        (draft / name).write_text("new")
"""


def write_folder(folder, files):
    with claimed(folder, "study") as output, output.draft() as draft:
        (draft / "private").mkdir(parents=True)
        for name, text in files.items():
            (draft / name).write_text(text)


def read_folder(folder):
    return {name: (folder / name).read_text() for name in files_in(folder) if name != ".receipt"}


def test_an_interrupted_write_keeps_the_old_file(tmp_path):
    (tmp_path / "a.csv").write_text("old")
    with pytest.raises(KeyboardInterrupt), staged(tmp_path / "a.csv") as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_folder_loses_its_old_files_and_keeps_the_users(tmp_path):
    write_folder(tmp_path / "study", OLD)
    (tmp_path / "study" / "private" / "notes.txt").write_text("mine")
    write_folder(tmp_path / "study", NEW)
    assert read_folder(tmp_path / "study") == NEW | {"private/notes.txt": "mine"}
    assert [entry.name for entry in tmp_path.iterdir()] == ["study"]


def test_an_edited_file_stops_a_folder_being_replaced(tmp_path):
    write_folder(tmp_path / "study", OLD)
    (tmp_path / "study" / "private" / "b.csv").write_text("my rulings")
    with pytest.raises(nt.InputError, match="b.csv has been changed"):
        write_folder(tmp_path / "study", NEW)
    assert read_folder(tmp_path / "study") == OLD | {"private/b.csv": "my rulings"}


@pytest.mark.parametrize("failing", range(8))
def test_whichever_rename_fails_the_old_folder_stays_whole(tmp_path, monkeypatch, failing):
    write_folder(tmp_path / "study", OLD)
    renames = iter(range(100))
    replace = Path.replace

    def flaky(file, place):
        if next(renames) == failing:
            raise PermissionError(errno.EACCES, "The file is open in another program")
        return replace(file, place)

    monkeypatch.setattr(Path, "replace", flaky)
    with pytest.raises(PermissionError):
        write_folder(tmp_path / "study", NEW)
    assert read_folder(tmp_path / "study") == OLD
    assert [entry.name for entry in tmp_path.iterdir()] == ["study"]


@pytest.mark.parametrize("renames", [0, 2, 5])
def test_the_next_run_in_the_folder_undoes_a_killed_one(tmp_path, renames):
    write_folder(tmp_path / "study", OLD)
    killed = subprocess.run([sys.executable, "-c", KILLED_AT_A_RENAME, tmp_path / "study", str(renames)])
    assert killed.returncode == 9
    assert len(set(read_folder(tmp_path / "study").values())) == 1, "Old and new files never mix."
    write_table(pd.DataFrame({"a": [1]}), tmp_path / "other.csv")
    assert read_folder(tmp_path / "study") == OLD
    assert {entry.name for entry in tmp_path.iterdir()} == {"study", "other.csv"}


def test_a_live_runs_draft_is_left_alone(tmp_path):
    with staged(tmp_path / "a.csv") as draft:
        draft.write_text("mine")
        write_table(pd.DataFrame({"a": [1]}), tmp_path / "b.csv")
    assert (tmp_path / "a.csv").read_text() == "mine"


@pytest.mark.skipif(os.name != "posix", reason="These are POSIX modes")
def test_drafts_are_made_in_an_ordinary_folder(tmp_path):
    """On Windows a file keeps the access rights of the folder that it was made in."""
    (tmp_path / "ordinary").mkdir()
    with staged(tmp_path / "a.csv") as draft:
        assert {folder.stat().st_mode for folder in draft.parents[:2]} == {(tmp_path / "ordinary").stat().st_mode}
        draft.touch()


def test_a_failed_workbook_leaves_no_text_anywhere(tmp_path, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(zipfile.ZipFile, "write", full)
    with pytest.raises(OSError, match="No space"):
        write_table(pd.DataFrame({"text": ["Velmore"]}), tmp_path / "a.xlsx")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("verb", ["predict", "redact", "train"])
def test_a_second_run_on_one_target_is_refused(cli, trained, tmp_path, verb):
    reports = trained.parent / "reports.csv"
    given = {"predict": [trained, reports], "redact": [reports], "train": [reports, "--label", "edema"]}[verb]
    with claimed(tmp_path / "out.csv"):
        status, printed = cli(verb, *given, "--out", tmp_path / "out.csv")
    assert status == 2 and "Another run is writing" in printed
    assert not list(tmp_path.iterdir())


def test_a_command_replaces_only_its_own_unedited_output(cli, trained, tmp_path):
    out = tmp_path / "out.csv"
    reports = trained.parent / "reports.csv"
    assert [cli("predict", trained, reports, "--out", out)[0] for _ in range(2)] == [0, 0]
    assert cli("redact", reports, "--out", out)[0] == 2
    corrected = out.read_text().replace(",0,", ",1,", 1)
    for peoples in (corrected, "report_id,edema\n1,yes\n"):
        out.write_text(peoples)
        status, printed = cli("predict", trained, reports, "--out", out)
        assert status == 2 and "--overwrite" in printed and out.read_text() == peoples
    assert cli("predict", trained, reports, "--out", out, "--overwrite")[0] == 0
    assert cli("predict", trained, reports, "--out", reports, "--overwrite")[0] == 2


def test_a_file_saved_at_the_target_during_a_run_is_kept(tmp_path):
    with pytest.raises(nt.InputError), claimed(tmp_path / "a.csv", "predict") as output, output.draft() as draft:
        draft.write_text("the model's")
        (tmp_path / "a.csv").write_text("a person's")
    assert (tmp_path / "a.csv").read_text() == "a person's"
