"""The time of each command that ends by itself, with the start of Python."""

import time
from contextlib import suppress
from pathlib import Path
from subprocess import CalledProcessError

import orjson

from benchmarks.client import MONTH
from benchmarks.rig import Rig
from benchmarks.traffic import answer
from worker.proof.statement import payout_id

ANSWERS = 20
PARKED = 40
PROVIDER = "site1"
# What follows `>` is the file that takes the output.
COMMANDS = f"""--help
    migrate
    topics create
    attribute answers.jsonl
    eval answers.jsonl
    send answers.jsonl
    topics offsets
    topics rewind --to-start
    run --file answers.jsonl
    providers import providers.csv
    providers list
    providers unclaimed
    providers hold {PROVIDER}
    providers release {PROVIDER}
    providers drop {PROVIDER} mistake.example
    balances
    show {{id}}
    parked list
    parked show 1
    parked retry 1
    parked dismiss 2
    parked erase 2
    rejudge {{id}} --reason benchmark
    adjust {PROVIDER} 1.00 USD --reason benchmark
    reverse {{other}} --reason benchmark
    seal
    pool set {MONTH} 1000.00 USD
    pool list
    close {MONTH} --force
    public-key > key.pem
    statement {MONTH} --provider {PROVIDER} > statement.json
    statement {MONTH} --provider {PROVIDER} --format evidence > evidence.jsonl
    check statement.json evidence.jsonl --public-key key.pem
    telemetry {MONTH} --provider {PROVIDER}
    payouts export {MONTH} > payouts.csv
    payouts list {MONTH}
    payouts paid --file payouts.csv
    payouts failed {{payout}}
    verify
    erase {{other}}
    tokens create --role auditor
    tokens list
    tokens revoke 1""".split("\n    ")
WITH_THE_LOCAL_JUDGE = ["attribute one.jsonl", "demo"]


async def command_times(rig: Rig, large: bool) -> dict[str, float]:
    """It leaves a closed month, and parked events that a retry would post."""
    events = [answer(number, large) | {"relevant": ["0"]} for number in range(ANSWERS + PARKED)]
    files = {"answers": events[:ANSWERS], "parked": events[ANSWERS:], "one": events[:1]}
    for name, own in files.items():
        _save(rig, f"{name}.jsonl", b"\n".join(map(orjson.dumps, own)))
    rows = [f"{PROVIDER},One,{host}.example" for host in (PROVIDER, "mistake")]
    _save(rig, "providers.csv", "\n".join(["provider,name,match", *rows]).encode())
    with suppress(CalledProcessError):  # the exit code says that they were parked
        await rig.changed(max_sources=1).output("worker", "run", "--file", "parked.jsonl")

    payout = payout_id(MONTH, PROVIDER, "USD")
    ids = {"id": events[0]["id"], "other": events[1]["id"], "payout": payout}
    times = {line: await _ms(rig, line.format(**ids)) for line in COMMANDS}
    local = rig.changed(llm_base_url="", llm_model="")
    await local.output("worker", "demo")  # a first use fetches the models, which is not timed
    return times | {f"{line}, local judge": await _ms(local, line) for line in WITH_THE_LOCAL_JUDGE}


async def _ms(rig: Rig, line: str) -> float:
    words, _, file = line.partition(" > ")
    started_at = time.monotonic()
    output = await rig.output("worker", *words.split())
    took_ms = 1000 * (time.monotonic() - started_at)
    if file:
        _save(rig, file, output)
    return took_ms


def _save(rig: Rig, name: str, content: bytes) -> None:
    Path(rig.variables["home"], name).write_bytes(content)
