"""The private PostgreSQL, through the commands that start it."""

import os
import shutil
import signal
import stat
from contextlib import suppress
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import psutil
import pytest

from tests.support.events import as_bytes, event, eventually, numbered, write_lines

pytestmark = pytest.mark.usefixtures("postgres")  # skips if it cannot be installed


@pytest.fixture
def home(variables, tmp_path):
    """Behind a closed folder, and too long a path for a socket."""
    (tmp_path / "closed").mkdir(mode=0o700)
    variables["home"] = tmp_path / "closed" / ("long, it's spaced " * 7)
    return variables["home"]


def processes_in(folder):
    return [
        process
        for process in psutil.process_iter(["cwd"])
        if (process.info["cwd"] or "").startswith(str(folder))
    ]


def ports_of(processes):
    ports = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):  # a backend ends with its connection
            ports += process.net_connections("inet")
    return ports


async def held_open(maxshapley):
    """A command that has posted one answer and waits for more."""
    process = maxshapley.start("run", "--file", "-")
    process.stdin.write(as_bytes(event()) + b"\n{junk\n")
    process.stdin.flush()
    await eventually(lambda: "parked" in process.output.read_text())
    await eventually(lambda: maxshapley.json("balances"))
    return process


def test_commands_at_once_share_it_and_leave_nothing_running(maxshapley, home, tmp_path):
    files = [write_lines(tmp_path / f"{n}.jsonl", [numbered(n)]) for n in range(3)]
    assert [p.wait() for p in [maxshapley.start("run", "--file", f) for f in files]] == [0, 0, 0]
    assert processes_in(home) == []
    assert maxshapley.json("balances")[0]["credits"] == "1.5"
    assert processes_in(home) == []


async def test_only_its_owner_can_reach_it(maxshapley, home):
    await held_open(maxshapley)
    address = (home / "postgres/address").read_text()
    sockets = Path(parse_qs(urlsplit(address).query)["host"][0])
    for folder in (sockets, home / "postgres", home.parent):
        assert (folder.stat().st_uid, stat.S_IMODE(folder.stat().st_mode)) == (os.geteuid(), 0o700)
    servers = processes_in(home)
    assert servers
    assert ports_of(servers) == []
    maxshapley.end_all()
    assert not sockets.exists()


async def test_it_recovers_after_everything_is_killed(maxshapley, home):
    command = await held_open(maxshapley)
    command.kill()
    command.wait()
    # One may end by itself once another is killed, and the server may start others in its place.
    while processes := processes_in(home):
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.kill()
    assert maxshapley.json("balances")[0]["credits"] == "0.5"
    assert processes_in(home) == []


async def test_a_server_whose_command_was_killed_is_adopted_and_stopped(maxshapley, home):
    command = await held_open(maxshapley)
    command.kill()
    command.wait()
    assert processes_in(home)
    maxshapley("verify")
    assert processes_in(home) == []


async def test_a_copy_of_a_home_in_use_leaves_the_original_alone(maxshapley, home, tmp_path):
    await held_open(maxshapley)
    shutil.copytree(home, tmp_path / "copy")
    assert maxshapley.json("balances", home=tmp_path / "copy") == maxshapley.json("balances")


async def test_a_running_command_starts_it_again(maxshapley, home):
    command = await held_open(maxshapley)
    os.kill(int((home / "postgres/pid").read_text()), signal.SIGKILL)
    command.stdin.write(as_bytes(numbered(1)) + b"\n")
    command.stdin.close()
    command.wait()
    assert "2 posted" in command.output.read_text()


async def test_dev_takes_answers_until_ctrl_c_and_leaves_nothing_running(
    maxshapley, home, kafka, tmp_path
):
    dev = maxshapley.start("dev")
    await eventually(lambda: "assigned" in dev.output.read_text())
    address = dev.output.read_text().split("SERVERS=")[1].split()[0]
    file = write_lines(tmp_path / "e.jsonl", [event()])
    maxshapley("send", file, kafka_bootstrap_servers=address)
    await eventually(lambda: maxshapley.json("balances"))
    ports = ports_of(processes_in(home))
    assert {port.laddr.ip.removeprefix("::ffff:") for port in ports} == {"127.0.0.1"}
    dev.send_signal(signal.SIGINT)
    assert dev.wait() == 0
    assert processes_in(home) == []
