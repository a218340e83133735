"""When failed answers stop a run, and what the user is then told."""

from threading import Lock

from nlp_toolkit.errors import InputError
from nlp_toolkit.labelling.llm.answers import CONTEXT_TOO_SMALL, CUT_OFF, FILTERED, INVALID, SCRAP, UNFOUNDED, Answer
from nlp_toolkit.labelling.llm.endpoint import NO_CONNECTION, TIMED_OUT
from nlp_toolkit.labelling.llm.refusals import quoting

MOST_SERVER_FAULTS = 5  # in a row. Each was retried where that could help, so this is no passing trouble
MOST_OPENING_FAILURES = 10  # of any kind, before the first answer. Even a weak model manages one in ten
# These depend on the report. Once a question has had an answer they never stop the run, which could not be resumed
# past a stretch of such reports.
_REPORT_FAULTS = {CONTEXT_TOO_SMALL, CUT_OFF, FILTERED, INVALID, SCRAP, UNFOUNDED}
_REMEDIES = {
    NO_CONNECTION: "Check that the server runs at `url`.",
    TIMED_OUT: "Raise `timeout`, or lower `jobs`.",
    "HTTP 429": "Wait, lower `jobs`, or check the account's quota.",
    CONTEXT_TOO_SMALL: "Give the server a larger context, or lower `part_length`.",
    CUT_OFF: "Give the server a larger context, or use another model.",
    FILTERED: "Ask the server's owner about its filter.",
    INVALID: "Check that `url` is an OpenAI-compatible server, or use a larger model.",
    SCRAP: "Use a larger model.",
    UNFOUNDED: "Use a larger model.",
}


class FailureWatch:
    """Follows the answers to one question, from any number of threads."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._lock = Lock()
        self._answered = False
        self._server_faults = 0
        self._opening_failures = 0
        self._last_failure: Answer | None = None

    def note(self, answer: Answer) -> None:
        with self._lock:
            is_server_fault = bool(answer.error) and answer.error not in _REPORT_FAULTS
            self._server_faults = self._server_faults + 1 if is_server_fault else 0
            if not answer.error:
                self._answered = True
                return
            self._last_failure = answer
            if not self._answered:
                self._opening_failures += 1
            if self._server_faults >= MOST_SERVER_FAULTS:
                raise self._stop(f"{MOST_SERVER_FAULTS} answers in a row failed")
            if not self._answered and self._opening_failures >= MOST_OPENING_FAILURES:
                raise self._stop(f"the first {MOST_OPENING_FAILURES} answers failed")

    def nothing_answered(self) -> InputError:
        """For a run that came to its end without a label."""
        return self._stop("no report got an answer")

    def _stop(self, what_happened: str) -> InputError:
        failure = self._last_failure
        if failure is None:
            return InputError("No report has text that can be sent. Check `text`, and the reports' language.")
        remedy = _REMEDIES.get(failure.error, "Check the server and `llm`.")
        return InputError(
            f"For {self._name}, {what_happened} ({failure.error}). {remedy} "
            f"Then run the same command to resume.{quoting(failure.reason)}"
        )
