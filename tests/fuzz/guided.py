"""Coverage-guided fuzzing: `python -m tests.fuzz.guided events|replies FOLDER [libFuzzer's flags]`.

It needs `atheris`, which is no dependency of the project.
"""

import json
import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["worker"]):
    from tests.fuzz import properties, samples


def events(data):
    """A line for the value, one for the key, and then each header's name and value."""
    raw, key, *rest = [*data.split(b"\n"), b""]
    properties.check_event(raw, list(zip(rest[::2], rest[1::2], strict=False)), key)


def replies(data):
    """A line for the body, and one for Retry-After."""
    body, _, wait = data.partition(b"\n")
    text = body.decode(errors="replace")
    properties.check_completion(body)
    properties.check_reply(text)
    for status in (400, 429):
        properties.check_error(status, {"retry-after": wait.decode("latin-1")}, text)


def _seeds(target):
    if target is replies:
        bodies = samples.COMPLETIONS + samples.REPLIES + samples.ERRORS
        return [f"{json.dumps(body)}\n{wait}" for body in bodies for wait in samples.WAITS]
    bodies = [json.dumps(body) for body in samples.OWN_EVENTS + samples.OTHER_SHAPES]
    framed = [f"\0\0\0\0\7{bodies[-1]}\nkey\n{name}\nvalue" for name in samples.HEADER_NAMES]
    return [f"{body}\n\nid-from\ncontent" for body in bodies] + framed


def main():
    target, corpus = {"events": events, "replies": replies}[sys.argv[1]], Path(sys.argv[2])
    corpus.mkdir(exist_ok=True)
    for number, seed in enumerate(_seeds(target)):
        (corpus / f"seed-{number}").write_text(seed)
    atheris.Setup([sys.argv[0], *sys.argv[2:], f"-artifact_prefix={corpus}/"], target)
    atheris.Fuzz()


main()
