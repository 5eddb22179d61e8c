"""Many commands in one process, since starting one takes longer than most of them do."""

import json
import shlex
import subprocess
import sys

from typer.testing import CliRunner

from worker.cli import app


def run_all(variables, lines, exits=0):
    """What each printed. A line may be a pair of the line and its own settings."""
    steps = []
    for line in lines:
        words, changes = (line, {}) if isinstance(line, str) else line
        chosen = {f"MAXSHAPLEY_{k.upper()}": str(v) for k, v in (variables | changes).items()}
        steps.append((shlex.split(words), chosen))
    done = subprocess.run(
        [sys.executable, __file__],
        input=json.dumps(steps),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    results = json.loads(done.stdout)
    expected = exits if isinstance(exits, list) else [exits] * len(steps)
    for (words, _), (code, printed), wanted in zip(steps, results, expected, strict=True):
        assert code == wanted, f"{shlex.join(words)}: {printed}"
    return [printed for _, printed in results]


if __name__ == "__main__":
    results = [
        CliRunner().invoke(app, words, env=chosen, catch_exceptions=False)
        for words, chosen in json.load(sys.stdin)
    ]
    print(json.dumps([(r.exit_code, r.output if r.exit_code else r.stdout) for r in results]))
