"""Each command and route, on answers of the usual size and on answers ten times as large.

python -m benchmarks.interfaces

The LLM stub answers at once, so the times are ours alone.
"""

import time
from pathlib import Path
from statistics import median

import orjson
import uvloop

from benchmarks.client import MONTH, audit_paths, open_client, timed
from benchmarks.llm_server import llm_server
from benchmarks.rig import Rig, open_rig
from benchmarks.traffic import answer
from worker.cli.output import print_table
from worker.telemetry import configure_logs

_ANSWERS, _REPEATS = 20, 9
_PROVIDER = "site1"
# What follows `>` is the file that takes the output.
_COMMANDS = f"""--help
    migrate
    attribute answers.jsonl
    send answers.jsonl
    run --file answers.jsonl
    providers import providers.csv
    providers list
    balances
    show {{id}}
    parked list
    rejudge {{id}} --reason benchmark
    adjust {_PROVIDER} 1.00 USD --reason benchmark
    reverse {{other}} --reason benchmark
    seal
    pool set {MONTH} 1000.00 USD
    close {MONTH} --force
    public-key > key.pem
    statement {MONTH} --provider {_PROVIDER} > statement.json
    statement {MONTH} --provider {_PROVIDER} --format evidence > evidence.jsonl
    check statement.json evidence.jsonl --public-key key.pem
    telemetry {MONTH} --provider {_PROVIDER}
    payouts export {MONTH}
    verify
    erase {{other}}
    tokens list"""


async def _commands(rig: Rig, large: bool) -> dict[str, float]:
    home, events = Path(rig.variables["home"]), [answer(n, large) for n in range(_ANSWERS)]
    (home / "answers.jsonl").write_bytes(b"\n".join(map(orjson.dumps, events)))
    (home / "one.jsonl").write_bytes(orjson.dumps(events[0]))
    (home / "providers.csv").write_text(f"provider,name,match\n{_PROVIDER},One,{_PROVIDER}.example")
    ids = {"id": events[0]["id"], "other": events[1]["id"]}
    times = {line.strip(): await _command_ms(rig, line, ids) for line in _COMMANDS.split("\n")}
    local = rig.changed(llm_base_url="", llm_model="")
    times["attribute one.jsonl, local judge"] = await _command_ms(local, "attribute one.jsonl", {})
    return times


async def _command_ms(rig: Rig, line: str, ids: dict[str, str]) -> float:
    words, _, file = line.format(**ids).partition(" > ")
    started_at = time.monotonic()
    output = await rig.output("worker", *words.split())
    took_ms = 1000 * (time.monotonic() - started_at)
    if file:
        Path(rig.variables["home"], file).write_bytes(output)  # noqa: ASYNC240
    return took_ms


async def _routes(rig: Rig, large: bool) -> dict[str, float]:
    times = {}
    numbers = iter(range(_ANSWERS, 1000))
    async with open_client(rig) as client:
        for path in await audit_paths(client, [_PROVIDER]):
            taken = [await timed(client, path) for _ in range(_REPEATS)]
            times[f"GET {path.partition('large-' if large else 'answer-')[0]}"] = median(taken)
        for path in ("/v1/attributions", "/v1/attributions?preview=true", "/v1/events"):
            bodies = [orjson.dumps(answer(next(numbers), large)) for _ in range(_REPEATS)]
            times[f"POST {path}"] = median([await timed(client, path, body) for body in bodies])
    return times


async def main() -> None:
    columns = []
    async with open_rig() as shared, llm_server(delay_s=0) as url:
        for large in (False, True):
            rig = await shared.changed(llm_base_url=url).fresh()
            columns.append(await _commands(rig, large) | await _routes(rig, large))
    rows = [[name, *(f"{column[name]:,.0f}" for column in columns)] for name in columns[0]]
    print_table([f"ms; a file holds {_ANSWERS} answers", "usual", "large"], rows)


if __name__ == "__main__":
    configure_logs("error")
    uvloop.run(main())
