import json

import pytest

from worker.errors import Refused
from worker.months import read_month
from worker.settlement import evidence, folder
from worker.settlement.sealing import seal

ODD = 'a.example/"é\\\x01\x7f\u2028😀'


async def test_urls_are_spelt_as_python_spells_them_whether_sealed_or_not(office):
    await office.answer("1", "a.example/z", "a.example/b", ODD, revenue="30 USD")
    await office.answer("2", "a.example/z", revenue=None)
    await office.answer("3", "a.example/gone")
    await seal(office.database)
    await office.answer("4", "a.example/z", "a.example/new", revenue="0.000000002 USD")
    await office.reverse("3")
    provisional = await office.printed("2026-01", "a.example")
    urls = json.loads(provisional)["urls"]
    assert [tuple(line.values())[1:] for line in urls] == [
        ("1", "0", None),
        ("0.833333334", "10.000000001", "USD"),
        ("0.5", "0.000000001", "USD"),
        ("0.333333333", "10", "USD"),
        ("0.333333333", "10", "USD"),
    ]
    assert f"https://{ODD}" in [line["url"] for line in urls]
    await office.close("2026-01")
    for raw in (provisional, await office.printed("2026-01", "a.example")):
        assert raw.decode() == json.dumps(json.loads(raw), ensure_ascii=False) + "\n"
    assert (await office.checked("2026-01", "a.example", "unclaimed"))["urls"] == urls


@pytest.mark.parametrize("only", [None, "acme"])
async def test_a_folder_holds_what_is_printed_for_each(office, tmp_path, monkeypatch, only):
    await office.answer("old", "idle", at="2025-12-15T00:00:00Z")
    await office.close("2025-12")
    for number in range(5):
        await office.answer(str(number), "acme", "birch", "hive.org/dance")
        await office.answer(f"later-{number}", "acme", at="2026-02-15T00:00:00Z")
        await seal(office.database)
    await office.adjust("acme", "2")
    await office.close("2026-01", "10 USD")
    due = {}
    for name in [only] if only else ["acme", "birch", "idle"]:
        due[f"{name}/2026-01.evidence.jsonl"] = b"".join(await office.evidence("2026-01", name))
        for form in ("json", "csv", "html"):
            due[f"{name}/2026-01.{form}"] = await office.printed("2026-01", name, form)

    monkeypatch.setattr(evidence, "_PAGE", 2)
    monkeypatch.setattr(folder, "_WAITING_BYTES", 3000)
    out = tmp_path / "out"
    for _ in range(2):
        async with office.database.snapshot() as connection:
            await folder.write_folder(connection, read_month("2026-01"), only, out)
        assert {str(file.relative_to(out)): file.read_bytes() for file in out.glob("*/*")} == due


async def test_a_second_run_that_is_cut_short_leaves_no_statement(office, tmp_path, monkeypatch):
    async def write():
        async with office.database.snapshot() as connection:
            await folder.write_folder(connection, read_month("2026-01"), None, tmp_path / "out")

    def cut_short(*_):
        raise Refused("the disk is full")

    await office.answer("1", "acme")
    await office.close("2026-01")
    await write()
    monkeypatch.setattr(folder, "_append", cut_short)
    with pytest.raises(Refused):
        await write()
    assert [file.name for file in tmp_path.glob("out/acme/*")] == ["2026-01.evidence.jsonl"]


async def test_a_url_is_only_text_on_the_page_and_in_the_spreadsheet(office):
    await office.answer("1", "a.example/<b>&;=1")
    await office.answer("2", "a.example/", "a.example/", revenue=None)
    page = (await office.printed("2026-01", "a.example", "html")).decode()
    assert (
        "</thead>\n  <tr><td>https://a.example/<td>1<td> \n"
        "  <tr><td>https://a.example/&lt;b&gt;&amp;;=1<td>1<td>1.00 USD\n</table>"
    ) in page
    assert (await office.printed("2026-01", "a.example", "csv")).endswith(
        b"url,https://a.example/,1,0,\r\nurl,https://a.example/<b>&;'=1,1,1,USD\r\n"
    )
