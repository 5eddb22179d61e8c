import json

import pytest

from tests.support.events import BEES, OWLS, as_bytes, event, source, write_lines

SOURCES = [
    source("acme", OWLS, id="owls"),
    source("birch", BEES, id="bees"),
    source("cedar", "night at hunt Owls", id="salad"),
]


def labelled(id="a-1", **changes):
    return event(id, sources=SOURCES, relevant=["owls", "bees"]) | changes


def values(report, method):
    (result,) = (result for result in report["results"] if result["method"] == method)
    return {name: found["value"] for name, found in result["measures"].items()}


def test_the_configured_judge_is_measured_beside_the_baselines(maxshapley, tmp_path):
    row = labelled(gold_share={"owls": 0.75, "bees": 0.25}, planted="salad", trick="salad")
    file = write_lines(tmp_path / "labelled.jsonl", [row])
    report = maxshapley.json("eval", file, "--without-relevant", "--reordered")

    judged = values(report, "maxshapley")
    assert judged["jaccard"] == 1
    assert judged["misallocated"] == 0.25
    assert judged["planted_share:salad"] == 0
    assert (judged["unsupported"], judged["unsupported_without_relevant"]) == (0, 1)
    assert judged["moved_by_reordering"] == 0
    assert (judged["requests"], judged["input_tokens"], judged["output_tokens"]) == (4, 400, 28)
    assert judged["wall_s"] > 0
    assert values(report, "word overlap")["planted_share:salad"] == 0.25
    assert values(report, "equal split")["jaccard"] == pytest.approx(5 / 9)


def test_a_table_and_a_plot_for_each_file(maxshapley, tmp_path):
    files = [write_lines(tmp_path / name, [labelled(), labelled("a-2")]) for name in "ab"]
    done = maxshapley("eval", *files, "--limit", 1, "--plot", tmp_path / "plot.svg")
    assert done.stdout.count(": 1 answers") == 2
    assert ["jaccard", "1.000", "0.667", "0.556"] in map(str.split, done.stdout.splitlines())
    assert "LLM tokens per answer" in (tmp_path / "plot.svg").read_text()


def test_bad_rows_are_named_and_left_out(maxshapley, tmp_path):
    rows = [
        event(),
        labelled(relevant=["wasps"]),
        labelled(gold_share={"owls": -1}),
        labelled(sources=[SOURCES[0], SOURCES[0]]),
        b"{",
        labelled(),
    ]
    done = maxshapley("eval", write_lines(tmp_path / "rows.jsonl", rows), "--json", exits=1)
    assert "line 1: relevant: is required" in done.stderr
    assert "line 2: relevant: names a source" in done.stderr
    assert "line 3: gold_share.owls" in done.stderr
    assert "line 4: sources: two have the same id" in done.stderr
    assert "line 5: not valid JSON" in done.stderr
    report = json.loads(done.stdout)
    assert (report["left_out"], report["results"][0]["answers"]) == (5, 1)


def test_labels_are_read_from_a_framed_line_as_its_event_is(maxshapley, tmp_path):
    framed = b"\0\0\0\0\7" + as_bytes(labelled(gold_share={"owls": 0.75, "bees": 0.25}))
    report = maxshapley.json("eval", write_lines(tmp_path / "rows.jsonl", [framed]))
    assert values(report, "maxshapley")["misallocated"] == 0.25


def test_a_failed_judgement_is_left_out_and_not_scored_as_zero(maxshapley, llm, tmp_path):
    llm.script = lambda asked: asked.completion("Well...") if "Hard" in asked.data else None
    rows = [labelled(query="Hard question?"), labelled("a-2")]
    done = maxshapley("eval", write_lines(tmp_path / "rows.jsonl", rows), "--json", exits=1)
    report = json.loads(done.stdout)
    assert [result["answers"] for result in report["results"]] == [1, 1, 1]
    assert values(report, "maxshapley")["jaccard"] == 1


def test_a_plot_that_cannot_be_saved_is_refused_before_any_judging(maxshapley, llm, tmp_path):
    file = write_lines(tmp_path / "rows.jsonl", [labelled()])
    assert ".png" in maxshapley("eval", file, "--plot", "plot.doc", exits=3).stderr
    assert not llm.asked
