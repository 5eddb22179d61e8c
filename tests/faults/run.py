"""One run: traffic and faults together, then calm, then the audit."""

import asyncio
import time
from collections import Counter

from tests.faults import calm, evidence
from tests.faults.auditor import audit
from tests.faults.feeder import Feeder
from tests.faults.storm import Storm


async def run(rig, seed, answers, faults, workers=3):
    """The run's figures. Its `findings` are empty if all is well."""
    started_at = time.monotonic()
    feeder = Feeder(rig.kafka_address, rig.topic, seed, answers)
    storm = Storm(rig, seed, faults, answers)
    for _ in range(workers):
        rig.fleet.add()
    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(feeder.feed(storm.answers_due))
        await storm.blow()
        posted_in_storm = rig.proxy.posted
        rig.stuck += await calm.not_working(rig.fleet)
        rig.note("calm")
        feeder.finishing = True
    rig.stuck += await calm.not_finished(rig.group, rig.proxy)
    rig.stuck += await calm.stop_all(rig.fleet)
    rig.note("the workers have stopped")
    rig.llm.thinks = False
    _, verified = await asyncio.gather(_run_undisturbed(rig, feeder.sent), _retry_and_verify(rig))
    found = await _evidence(rig, feeder.sent)
    findings = audit(found)
    if verified.child.returncode:
        findings["verify"] = [verified.last_words()]
    if unstruck := Counter(fault.__name__ for fault in faults) - storm.injected:
        findings["not injected"] = list(unstruck.elements())
    return {
        "seed": seed,
        "seconds": round(time.monotonic() - started_at),
        "sent": dict(Counter(record.kind for record in feeder.sent)),
        "faults": storm.injected.total(),
        "injected": dict(sorted(storm.injected.items())),
        "missed and tried again": dict(storm.missed),
        "worker exits": dict(Counter(str(exit.code) for exit in found.exits)),
        "posted": len(found.ledger.postings),
        "posted amid faults": posted_in_storm,
        "parked": dict(Counter(row.kind for row in found.ledger.parked)),
        "results": len(found.results),
        "findings": findings,
    }


async def _run_undisturbed(rig, sent):
    """From a file, so that it shares no fault of the consumer's."""
    lines = [record.value + b"\n" for record in sent if record.kind != "aborted"]
    (rig.folder / "traffic.jsonl").write_bytes(b"".join(lines))
    await rig.command(rig.undisturbed, "run", "--file", "traffic.jsonl")


async def _retry_and_verify(rig):
    await rig.command(rig.name, "parked", "retry", "--all", **rig.on_topics)
    return await rig.command(rig.name, "verify")


async def _evidence(rig, sent):
    async with rig.sql() as disturbed, rig.sql(rig.undisturbed) as undisturbed:
        ledgers = await evidence.ledger(disturbed), await evidence.ledger(undisturbed)
    exits = [
        evidence.Exit(
            worker.name,
            worker.child.poll(),
            worker.signal,
            worker.last_words(),
            worker.name in rig.llm.out_of_quota_for,
            worker.name in rig.llm.nonsense_for,
        )
        for worker in rig.fleet.ended + rig.fleet.live
    ]
    results = await evidence.results(rig.kafka_address, rig.results_topic)
    return evidence.Evidence(sent, rig.llm.garbled, *ledgers, results, exits, rig.stuck)
