import re
import signal

import httpx

from tests.support.events import event, eventually


async def test_dev_shows_the_samples_and_keeps_them_out_of_the_users_ledger(maxshapley, kafka):
    dev = maxshapley.start("dev", "--port", 0)
    await eventually(lambda: "tokens create" in dev.output.read_text())
    samples, own = re.findall(r"^  (http\S+)$", dev.output.read_text(), re.MULTILINE)
    async with httpx.AsyncClient(follow_redirects=True, trust_env=False, timeout=60) as browser:
        first_pages = [await browser.get(link) for link in (samples, own)]
        assert ["fact-mill" in page.text for page in first_pages] == [True, False]
        assert "fact-mill" in (await browser.get(first_pages[0].url)).text

        token = maxshapley("tokens", "create", "--role", "ingest").stdout.strip()
        url, headers = httpx.URL(own).join("/v1/events"), {"authorization": f"Bearer {token}"}
        assert (await browser.post(url, json=[event()], headers=headers)).status_code == 202

        async def is_shown():
            return "birch" in (await browser.get(first_pages[1].url)).text

        await eventually(is_shown)
    assert [row["provider"] for row in maxshapley.json("balances")] == ["acme", "birch"]
    dev.send_signal(signal.SIGINT)
    assert dev.wait() == 0
