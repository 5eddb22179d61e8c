import json

import pytest

from tests.support.events import BEES, OWLS, as_bytes, event, eventually, numbered, write_lines
from worker.embedded.kafka import free_ports


def test_attribute_prints_in_order_goes_past_bad_events_and_needs_no_database(
    maxshapley, llm, tmp_path
):
    llm.delay_s = 0.1
    items = [event(), b"", {"id": "x"}, event("quick", sources=[])]
    done = maxshapley("attribute", write_lines(tmp_path / "e.jsonl", items), exits=1)
    first, second = map(json.loads, done.stdout.splitlines())
    assert first["key_points"] == [{"text": OWLS, "weight": 0.5}, {"text": BEES, "weight": 0.5}]
    assert [(s["id"], s["provider"], s["support"], s["share"]) for s in first["sources"]] == [
        ("0", "acme", [1, 0], 0.5),
        ("1", "birch", [0, 1], 0.5),
    ]
    assert first["usage"] == {"requests": 3, "input_tokens": 300, "output_tokens": 21}
    assert (first["unsupported"], second["id"], second["unsupported"]) == (0, "quick", 1)
    assert "e.jsonl, line 3: query: is required" in done.stderr
    assert not (tmp_path / "home").exists()


def test_redistribution_scales_the_shares_and_says_by_how_much(maxshapley):
    lone = json.dumps(event(sources=event()["sources"][:1]))
    result = json.loads(maxshapley("attribute", "-", stdin=lone, unsupported="redistribute").stdout)
    assert (result["sources"][0]["share"], result["unsupported"]) == (1, 0)
    assert result["redistributed"] == 0.5


async def test_a_pipe_is_answered_line_by_line_and_can_be_interrupted(maxshapley):
    process = maxshapley.start("attribute", "-")
    process.stdin.write(as_bytes(event()) + b"\n")
    process.stdin.flush()
    await eventually(lambda: '"a-1"' in process.output.read_text())
    process.terminate()
    assert process.wait() == 143


async def test_the_local_judge_never_stands_in_for_an_llm_that_is_down(maxshapley, tmp_path):
    nobody_home = f"http://127.0.0.1:{free_ports(1)[0]}/v1"
    file = write_lines(tmp_path / "e.jsonl", [event()])
    process = maxshapley.start("attribute", file, llm_base_url=nobody_home)
    await eventually(lambda: "cannot reach the LLM server" in process.output.read_text())
    assert process.poll() is None
    assert "share" not in process.output.read_text()


def test_run_from_a_file_names_the_bad_line_and_fails_at_the_end(maxshapley, database, tmp_path):
    file = write_lines(
        tmp_path / "e.jsonl", [numbered(0), event(revenue={"amount": 1}), numbered(1)]
    )
    done = maxshapley("run", "--file", file, exits=1)
    assert done.stdout == "2 posted, 0 duplicates, 1 parked\n"
    assert "e.jsonl, line 2" in done.stderr
    assert "revenue.currency: is required" in done.stderr


@pytest.mark.parametrize("command", [["run"], ["send", "-"]])
def test_run_and_send_say_that_they_need_kafka(maxshapley, command):
    assert "MAXSHAPLEY_KAFKA_BOOTSTRAP_SERVERS" in maxshapley(*command, exits=3).stderr


@pytest.mark.parametrize("options", [[], ["--kafka"]])
def test_the_demo_runs_the_local_judge_in_a_ledger_of_its_own(
    maxshapley, postgres, kafka, local_models, tmp_path, options
):
    unused = f"127.0.0.1:{free_ports(1)[0]}"
    elsewhere = {"database_url": f"postgresql://{unused}/x", "kafka_bootstrap_servers": unused}
    shown = maxshapley("demo", *options, llm_base_url=None, llm_model=None, **elsewhere).stdout
    balances = shown.split("== Balances")[1].split("==")[0].strip().splitlines()
    earned = {row[0]: float(row[1]) for row in map(str.split, balances[1:])}
    assert min(earned[name] for name in ("crumb-journal", "kitchen-science", "reef-notes")) > 0.3
    assert earned["fact-mill"] == pytest.approx(earned["reef-notes"], abs=0.1)
    assert "gadget-reviews" not in earned
    assert "2026-01 is closed" in shown
    assert "balance,closing,," in shown
    payouts = [line.split(",") for line in shown.splitlines() if line.startswith("MS-202601-")]
    assert {row[1] for row in payouts} == {
        name for name in earned if name[0] != "(" and "." not in name
    }
    assert "OK: 4 answers" in shown
    assert not (tmp_path / "home").exists()
