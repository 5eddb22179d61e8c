"""Each command and route, on answers of the usual size and on answers ten times as large.

python -m benchmarks.interfaces

The LLM stub answers at once, so the times are ours alone.
"""

import uvloop

from benchmarks.commands import ANSWERS, command_times
from benchmarks.llm_server import llm_server
from benchmarks.rig import open_rig
from benchmarks.routes import route_times
from worker.cli.output import print_table
from worker.telemetry import configure_logs


async def main() -> None:
    columns = []
    async with open_rig() as shared, llm_server(delay_s=0) as url:
        for large in (False, True):
            rig = await shared.changed(llm_base_url=url).fresh()
            columns.append(await command_times(rig, large) | await route_times(rig, large))
    rows = [[name, *(f"{column[name]:,.0f}" for column in columns)] for name in columns[0]]
    print_table([f"ms; a file holds {ANSWERS} answers", "usual", "large"], rows)


if __name__ == "__main__":
    configure_logs("error")
    uvloop.run(main())
