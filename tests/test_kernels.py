import os
import subprocess
import sys

import pytest

HEADER = "from nlp_toolkit.kernels import kernel\n"
INNER = HEADER + "STEP = {step}\n@kernel()\ndef inner(x):\n    return x * {factor}\n"
OUTER = HEADER + "from inner import STEP, inner\n@kernel()\ndef outer(x):\n    return inner(x) + STEP\n"
SCRIPT = "from outer import outer; print(outer(10), sum(outer.stats.cache_hits.values()))"


@pytest.fixture
def run(tmp_path):
    """Gives what `outer` answers in a new process, and whether it came from the cache."""
    (tmp_path / "outer.py").write_text(OUTER)

    def run(step, factor, **environment):
        (tmp_path / "inner.py").write_text(INNER.format(step=step, factor=factor))
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA")}
        command = [sys.executable, "-B", "-c", SCRIPT]
        printed = subprocess.check_output(command, cwd=tmp_path, env=inherited | environment, text=True)
        return tuple(map(int, printed.split()))

    return run


def test_a_change_in_another_file_is_noticed(run):
    assert run(step=1, factor=2) == (21, False)
    assert run(step=1, factor=2) == (21, True)
    assert run(step=1, factor=3) == (31, False)
    assert run(step=5, factor=3) == (35, False)


def test_it_runs_with_nowhere_to_keep_a_cache(run, tmp_path):
    blocked = tmp_path / "__pycache__"
    blocked.write_text("A file, so that not even root can make a folder here.")
    assert run(step=1, factor=2, HOME=str(blocked), XDG_CACHE_HOME=str(blocked)) == (21, False)
