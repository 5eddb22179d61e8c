"""The systemd unit, the Dockerfile and the manual name only what exists."""

import json
import re
import shlex
from pathlib import Path

from dotenv import dotenv_values

from tests.deploy.files import (
    CLOSING_S,
    DEPLOY,
    ROOT,
    VARIABLES,
    parse_command,
    settings_of,
    variables_in,
)
from worker.events.answer import AnswerEvent


def test_every_variable_is_a_setting():
    files = [
        file for file in DEPLOY.rglob("*") if file.is_file() and not file.name.endswith(".env")
    ]
    texts = [file.read_text() for file in (*files, ROOT / "docs/deployment.md")]
    assert set() < variables_in("\n".join(texts)) <= VARIABLES


def test_the_systemd_unit_runs_a_worker_and_lets_it_drain():
    unit = dict(re.findall(r"(\w+)=(.*)", (DEPLOY / "maxshapley-worker@.service").read_text()))
    assert parse_command(unit["ExecStart"].split()[1:]) == {"file": None}
    own = settings_of(dotenv_values(DEPLOY / "worker.env.example"))
    assert int(unit["TimeoutStopSec"]) > own.drain_s + CLOSING_S
    assert unit["KillMode"] == "mixed"


def test_the_dockerfile_runs_real_commands_on_files_that_it_is_given(monkeypatch):
    monkeypatch.chdir(ROOT)
    dockerfile = (DEPLOY / "Dockerfile").read_text()
    parse_command(json.loads(re.search(r"^CMD (.*)", dockerfile, re.MULTILINE)[1]))
    sample = parse_command(shlex.split(re.search(r"/bin/maxshapley (.*) \\", dockerfile)[1]))[
        "file"
    ]
    assert AnswerEvent.model_validate(json.loads(Path(sample).read_text())[0]).sources
    given = re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.MULTILINE)
    assert str(sample).split("/")[0] in given
    assert [name for name in given if not (ROOT / name).exists()] == []


def test_the_manuals_commands_for_compose_are_real():
    manual = (ROOT / "docs/deployment.md").read_text()
    pattern = r"^docker compose run --rm (?:-T |--volume \S+ )?operator ([^<>\n]+)"
    commands = re.findall(pattern, manual, re.MULTILINE)
    assert commands
    for command in commands:
        parse_command(shlex.split(command.replace("$HEAD", "0" * 64)))
