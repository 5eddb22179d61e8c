"""Where the files are, the tools that read them, and what they may say to `maxshapley`."""

import re
import subprocess
from pathlib import Path

import typer

from tests.conftest import needs
from worker.cli import app
from worker.embedded.downloads import from_conda_forge
from worker.settings import Settings

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"
CHART = DEPLOY / "helm/maxshapley"
VARIABLES = {f"MAXSHAPLEY_{name.upper()}" for name in Settings.model_fields}
# After the drain: the last commit, leaving the group and closing the producer, 5 s each at most.
CLOSING_S = 15
# Of a process that posts: its two pools, and its sealing child's one.
CONNECTIONS = 15

_PACKAGES = {"helm": ("kubernetes-helm", 4), "docker-compose": ("docker-compose", 5)}


def tool(name, *arguments, fails=False, **variables):
    """What it printed; its complaint, if it is meant to fail."""
    package, major = _PACKAGES[name]
    with needs(name):
        program = from_conda_forge(f"{name}-{major}", f"{package} {major}.*") / "bin" / name
    # In a home of its own, so that it finds nobody's cluster or daemon.
    environment = {"HOME": str(Path.cwd())} | variables
    done = subprocess.run([program, *arguments], env=environment, capture_output=True, text=True)
    assert bool(done.returncode) == fails, done.stdout + done.stderr
    return done.stderr if fails else done.stdout


def parse_command(words):
    """Raises unless `maxshapley` takes these words. Returns the command's parameters."""
    command, words = typer.main.get_command(app), list(words)
    while hasattr(command, "commands"):
        command = command.commands[words.pop(0)]
    return command.make_context("maxshapley", words).params


def variables_in(text):
    return set(re.findall(r"\bMAXSHAPLEY_[A-Z_]+", text))


def settings_of(environment):
    """Raises unless these variables are settings, and valid together."""
    own = {name: value for name, value in environment.items() if name.startswith("MAXSHAPLEY_")}
    assert set(own) <= VARIABLES
    return Settings(**{name.removeprefix("MAXSHAPLEY_").lower(): own[name] for name in own})
