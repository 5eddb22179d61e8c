"""Strategies that spoil good JSON in a few places. Random bytes would never get past the parser."""

import json
from copy import deepcopy

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st


class Literal(str):
    """JSON that Python would not write."""


_LITERALS = ["NaN", "-Infinity", "1e999", "1e-999", "1e99999999999999999999", "-0.0", "9" * 5000]
_TEXTS = [
    *["", " ", "\0", "a\0b", "\ud83d", "\u2028", "ß" * 300, "{}", "<think>", "e30=", "NaN", "sNaN"],
    *["1e9999", "0e9999", "999999999999999.9999999999", "usd", "user", "text", "message"],
    *["0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59", "2026-01-15T12:00:00+00:00:00.5"],
    *["http://[::1", "https://a%00b.com/%00?%00=%ff#x", "https://xn--.com", "//.", "http://1.2.3"],
]

leaves = st.one_of(
    st.sampled_from([None, True, 0, -1, 4, 5, 2**31, 2**64, 10**400, 1.5, 1e308, [], {}]),
    st.sampled_from(_TEXTS),
    st.sampled_from([Literal(text) for text in _LITERALS]),
    st.text(max_size=8),
)
values = leaves | st.lists(leaves, max_size=2)


def examples(count):
    """However slowly a busy machine draws them."""
    return settings(max_examples=count, suppress_health_check=[HealthCheck.too_slow])


@st.composite
def spoilt_json(draw, samples):
    """One of the samples, with up to three places replaced, removed, or put beside another."""
    root = [deepcopy(_one_of(draw, samples))]
    for _ in range(draw(st.integers(0, 3))):
        holder, name = _one_of(draw, list(_places(root)))
        action = _one_of(draw, ["replace", "replace", "remove", "graft"])
        if action == "remove" and holder is not root:
            del holder[name]
        elif action == "graft" and isinstance(holder, dict):
            holder.update([deepcopy(_one_of(draw, [*_one_of(draw, samples).items()]))])
        else:
            holder[name] = deepcopy(draw(values))
    return _written(root[0])


@st.composite
def spoilt_bytes(draw, originals):
    raw = draw(originals)
    start = draw(st.integers(0, len(raw)))
    return raw[:start] + draw(st.binary(max_size=4)) + raw[start + draw(st.integers(0, 4)) :]


def _one_of(draw, choices):
    # Far quicker than a new `sampled_from` for each draw.
    return choices[draw(st.integers(0, len(choices) - 1))]


def _places(holder):
    for name, value in holder.items() if isinstance(holder, dict) else enumerate(holder):
        yield holder, name
        if value and isinstance(value, dict | list):
            yield from _places(value)


def _written(value):
    if isinstance(value, dict):
        return "{" + ",".join(f"{json.dumps(k)}:{_written(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_written, value)) + "]"
    return str(value) if isinstance(value, Literal) else json.dumps(value)
