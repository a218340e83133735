"""The command line: options, progress and exit status. Nothing heavy is imported until a command runs."""

import signal
import sys
import traceback
from pathlib import Path

from nlp_toolkit.errors import InputError


def main() -> None:
    from nlp_toolkit.cli import commands, labelling, statistics  # noqa: F401  (registers them)
    from nlp_toolkit.cli.options import app

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that unfinished files are removed
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        app(prog_name="nlp-toolkit")
    except InputError as error:
        _stop(error.worded(_as_flag), 2)
    except OSError as error:
        place = f" ({error.filename})" if error.filename else ""
        _stop(
            f"{error.strerror or 'A file could not be used'}{place}. Check the disk's space, and that no other "
            "program has the file open.",
            2,
        )
    except MemoryError:
        _stop("The computer ran out of memory. Try --jobs 1, or fewer reports at a time.", 1)
    except Exception as error:  # its message could quote a report, so only its place is given
        places = " < ".join(
            f"{Path(frame.filename).name}:{frame.lineno}" for frame in traceback.extract_tb(error.__traceback__)[:-7:-1]
        )
        _stop(
            f"nlp-toolkit failed through a fault of its own. Please report this line: {type(error).__name__} at "
            f"{places}",
            1,
        )


def _as_flag(keyword: str, value: str | None) -> str:
    if (keyword, value) == ("day_first", "False"):
        return "--month-first"
    singular = keyword in ("labels", "models", "predictors", "references", "keywords", "headings", "questions")
    flag = "--" + (keyword[:-1] if singular else keyword.removeprefix("read_reports.")).replace("_", "-")
    return flag if value in (None, "True") else f"{flag} {value}"


def _stop(message: str, status: int) -> None:
    print(f"Error: {message}", file=sys.stderr)
    sys.exit(status)
