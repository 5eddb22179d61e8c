"""The month-end routine, as its page in the manual gives it."""

import json
import subprocess
import sys

import pytest

from tests.support.events import BEES, OWLS, event, run, source
from worker.cli.paying import sent_in
from worker.errors import Refused
from worker.settlement.folder import folder_name

IBAN = "DE89370400440532013000"


async def test_the_month_end_routine(maxshapley, settings, database, tmp_path):
    hive = {"text": BEES, "url": "https://hive.org/dance"}
    events = [event("1"), event("2", sources=[source("acme", OWLS), hive]), event("fraud"), b"junk"]
    await run(events, settings(), database)
    assert maxshapley.json("providers", "unclaimed") == [
        {"domain": "hive.org", "credits": "0.5", "amounts": {"USD": "0.002"}}
    ]
    (tmp_path / "p.csv").write_text(f"provider;name;match;iban\n../bee;=Bee;hive.org;{IBAN}\n")
    assert (
        "../bee: claims 0.5 credits 0.002 USD" in maxshapley("providers", "import", "p.csv").stdout
    )
    assert maxshapley.json("providers", "list")[0]["matches"] == ["hive.org"]
    maxshapley("reverse", "fraud", "--reason", "a bot")
    maxshapley("adjust", "birch", "-5.50", "usd", "--reason", "paid in advance")
    assert "1000.50" in maxshapley("pool", "set", "2026-01", "1,000", "USD", exits=1).stderr
    maxshapley("pool", "set", "2026-01", "1000.00", "USD")

    preview = maxshapley.json("close", "2026-01", "--preview")
    assert (preview["outstanding"]["parked"], preview["providers"][0]["pool"]) == (1, "500")
    assert "1 parked events" in maxshapley("close", "2026-01", exits=1).stderr
    assert "closed, with 4 statements" in maxshapley("close", "2026-01", "--force").stdout

    maxshapley("statement", "2026-01", "--folder", "out")
    assert {path.name for path in (tmp_path / "out").iterdir()} == {
        "acme",
        "birch",
        folder_name("../bee"),
    }
    printed = maxshapley("statement", "2026-01", "--provider", "acme", text=False).stdout
    assert printed == (tmp_path / "out/acme/2026-01.json").read_bytes()
    assert json.loads(printed)["balances"][0]["closing"] == "500.004"
    (tmp_path / "key.pem").write_text(maxshapley("public-key").stdout)
    files = ("out/acme/2026-01.json", "out/acme/2026-01.evidence.jsonl", "--public-key", "key.pem")
    assert "OK: " in maxshapley("check", *files, database_url=None, home=tmp_path / "none").stdout
    assert not (tmp_path / "none").exists()

    exported = maxshapley("payouts", "export", "2026-01").stdout
    rows = [line.split(",") for line in exported.splitlines()]
    assert [row[1:] for row in rows] == [
        ["provider", "name", "amount", "currency"],
        ["../bee", "'=Bee", "250.00", "USD"],
        ["acme", "acme", "500.00", "USD"],
        ["birch", "birch", "244.50", "USD"],
    ]
    to_bank = ("payouts", "export", "2026-01", "--format", "pain.001")
    payer = {"payer_name": "Search Co", "payer_iban": IBAN}
    assert "acme has no iban" in maxshapley(*to_bank, exits=1, **payer).stderr
    (tmp_path / "bank.xml").write_text(maxshapley(*to_bank, "--partial", **payer).stdout)
    maxshapley("providers", "hold", "../bee")
    assert maxshapley("payouts", "paid", "--file", "bank.xml").stdout == "1 marked paid\n"
    maxshapley("payouts", "failed", rows[2][0])
    states = [payout["state"] for payout in maxshapley.json("payouts", "list", "2026-01")]
    assert states == ["paid", "failed", "pending"]
    (tmp_path / "payouts.csv").write_text(exported)
    (tmp_path / "other.csv").write_text(f"payout_id;amount\n{rows[3][0]};987,65")
    assert "another amount" in maxshapley("payouts", "paid", "--file", "other.csv", exits=1).stderr
    assert maxshapley("payouts", "paid", "--file", "payouts.csv").stdout == "1 marked paid\n"

    for name, is_unknown in (("acme", False), ("Acme", True)):
        made = maxshapley("tokens", "create", "--role", "provider", "--provider", name)
        assert (len(made.stdout.split()), "case-sensitive" in made.stderr) == (1, is_unknown)

    assert "1: judged again" in maxshapley("rejudge", "1", llm_model="newer").stdout
    assert maxshapley("erase", "1").stdout == "Erased 2 texts and 0 parked events.\n"
    assert "Rejudgement, posted to 2026-02" in maxshapley("show", "1").stdout
    assert maxshapley.json("verify")["ok"]


def test_a_sent_file_is_read_as_a_spreadsheet_saves_it(tmp_path):
    file = tmp_path / "sent.csv"
    file.write_text("January\n\nPayout ID;Amount\nMS-1;1.234,50\n;\nMS-2;\n", "utf-8-sig")
    assert sent_in(file) == [("MS-1", 1_234_500_000_000), ("MS-2", None)]
    file.write_text("payout_id,amount\nMS-1,2.50\n,2.50\n")
    with pytest.raises(Refused, match="row 3 has no payout_id"):
        sent_in(file)


def test_folder_names_stay_inside_and_apart():
    names = [
        folder_name(name) for name in ("acme", "Acme", "ACME", "..", "a/b", "a-b", "日本", "中国")
    ]
    assert len({name.lower() for name in names}) == len(names)
    assert not [name for name in names if "/" in name or name.startswith(".")]


@pytest.mark.parametrize("mishap", ["signal.raise_signal(signal.SIGINT)", "raise Retry('gone')"])
def test_an_adjustment_that_is_cut_short_is_not_called_safe_to_repeat(mishap, tmp_path):
    script = f"""
import asyncio, contextlib, signal
from worker import cli, storage
from worker.errors import Retry

@contextlib.asynccontextmanager
async def cut_short(settings):
    {mishap}
    yield await asyncio.sleep(60)

storage.open_database = cut_short
cli.app(["adjust", "acme", "5", "USD", "--reason", "agreed"])
"""
    ran = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, cwd=tmp_path, check=False
    )
    assert "may have been posted" in ran.stderr
    assert "safe" not in ran.stderr
