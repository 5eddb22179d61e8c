"""The alert rules and the dashboard, against the metrics that the code has."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml
from prometheus_client.metrics import MetricWrapperBase

from tests.deploy.files import CHART, ROOT
from worker import telemetry
from worker.live import metrics as live_metrics

ALERTS = CHART / "monitoring/alerts.yaml"
RULES = [rule for group in yaml.safe_load(ALERTS.read_text())["groups"] for rule in group["rules"]]
PANELS = json.loads((CHART / "monitoring/dashboard.json").read_text())["panels"]
TARGETS = [target for panel in PANELS for target in panel.get("targets", [])]
SCRAPE_LABELS = {"job", "instance", "namespace"}
JOBS = ("maxshapley-worker", "maxshapley-server", "maxshapley-live")
SUFFIXES = {"counter": ["_total"], "gauge": [""], "histogram": ["_bucket", "_sum", "_count"]}
# From Prometheus, and from its client on Linux.
STANDARD = [
    "up",
    "process_start_time_seconds",
    "process_cpu_seconds_total",
    "process_resident_memory_bytes",
]


def labels_by_series():
    series = {name: set() for name in STANDARD}
    for metric in (*vars(telemetry).values(), *vars(live_metrics).values()):
        if isinstance(metric, MetricWrapperBase):
            [family] = metric.describe()
            for suffix in SUFFIXES[family.type]:
                bucket = {"le"} if suffix == "_bucket" else set()
                series[family.name + suffix] = set(metric._labelnames) | bucket
    return series


def unknown_in(expression, text):
    """Metrics, labels and jobs that do not exist. `text` shows labels of the result."""
    series, unknown, at_hand = labels_by_series(), set(), set(SCRAPE_LABELS)
    unknown |= set(re.findall(r"\b(?:maxshapley|process)_\w+", expression)) - set(series)
    for name, matchers in re.findall(r"(\w+)\{(.*?)\}", expression):
        own = series.get(name, set()) | SCRAPE_LABELS
        matched = dict(re.findall(r'(\w+)[=!]~?"(.*?)"', matchers))
        unknown |= ({name} - set(series)) | (set(matched) - own)
        if not any(re.fullmatch(matched["job"], job) for job in JOBS):
            unknown.add(matched["job"])
        at_hand |= own
    for listed in re.findall(r"\bby \((.*?)\)", expression):
        unknown |= set(listed.split(", ")) - at_hand
        at_hand &= set(listed.split(", "))
    return unknown | set(re.findall(r"\{\{ ?(?:\$labels\.)?(\w+) ?\}\}", text)) - at_hand


def test_every_metric_and_label_exists():
    queries = [(rule["expr"], rule["annotations"]["summary"]) for rule in RULES]
    queries += [(target["expr"], target["legendFormat"]) for target in TARGETS]
    assert {query: unknown for query in queries if (unknown := unknown_in(*query))} == {}


def test_a_wrong_name_would_be_found():
    wrong = 'sum by (kind) (maxshapley_lag{job="workers", part="llm"}) + maxshapley_events'
    found = unknown_in(wrong, "{{ $labels.instance }}")
    assert found == {"kind", "workers", "part", "maxshapley_events", "instance"}


def test_each_alert_has_its_section_and_its_case():
    alerts = [rule["alert"] for rule in RULES]
    manual = (ROOT / "docs/operating.md").read_text()
    assert re.findall(r"^### (MaxShapley\w+)$", manual, re.MULTILINE) == alerts
    cases = yaml.safe_load(Path(__file__).with_name("alert_cases.yaml").read_text())["tests"]
    checks = [check for case in cases for check in case["alert_rule_test"]]
    assert {check["alertname"] for check in checks if "exp_alerts" in check} == set(alerts)


@pytest.mark.skipif(
    not shutil.which("promtool") and os.environ.get("CI") != "true",
    reason="promtool is not on the path",
)
def test_prometheus_takes_the_queries_and_each_alert_fires_when_it_should():
    panels = [
        {"record": f"panel_{n}", "expr": target["expr"].replace("$__rate_interval", "5m")}
        for n, target in enumerate(TARGETS)
    ]
    Path("panels.yaml").write_text(json.dumps({"groups": [{"name": "panels", "rules": panels}]}))
    for arguments in (
        ["check", "rules", ALERTS, "panels.yaml"],
        ["test", "rules", Path(__file__).with_name("alert_cases.yaml")],
    ):
        done = subprocess.run(["promtool", *arguments], capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
