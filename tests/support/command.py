"""The `maxshapley` command, run as users run it."""

import json
import os
import re
import subprocess
import sys


class Command:
    def __init__(self, variables, folder):
        self._variables = variables
        self._folder = folder
        self._started = []

    def _options(self, arguments, changes):
        chosen = self._variables | changes
        own = {f"MAXSHAPLEY_{k.upper()}": str(v) for k, v in chosen.items() if v is not None}
        return {
            "args": [sys.executable, "-m", "worker", *map(str, arguments)],
            "env": os.environ | own,
            "cwd": self._folder,
        }

    def __call__(self, *arguments, exits=0, stdin=None, text=True, preexec_fn=None, **changes):
        options = self._options(arguments, changes) | {"preexec_fn": preexec_fn}
        done = subprocess.run(**options, input=stdin, capture_output=True, text=text, timeout=900)
        assert done.returncode == exits, done.stderr
        return done

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)

    def start(self, *arguments, **changes):
        """In the background. What it prints is in the file at `process.output`."""
        output = self._folder / f"process-{len(self._started)}.log"
        with output.open("wb") as file:
            options = self._options(arguments, changes)
            process = subprocess.Popen(**options, stdin=subprocess.PIPE, stdout=file, stderr=file)
        process.output = output
        self._started.append(process)
        return process

    def end_all(self):
        for process in self._started:
            process.stdin.close()
            process.terminate()
        for process in self._started:
            try:
                process.wait(60)
            finally:
                process.kill()


def logged(process, name):
    lines = map(json.loads, re.findall(r"^\{.*\}$", process.output.read_text(), re.MULTILINE))
    return [line for line in lines if line["event"] == name]


def partitions_of(process):
    return ([[]] + [line["partitions"] for line in logged(process, "assigned")])[-1]
