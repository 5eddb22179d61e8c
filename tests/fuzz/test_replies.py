"""Whatever an LLM server sends gives scores in range, or one of the documented failures."""

from hypothesis import given
from hypothesis import strategies as st

from tests.fuzz.mutations import examples, spoilt_bytes, spoilt_json
from tests.fuzz.properties import check_completion, check_error, check_reply
from tests.fuzz.samples import COMPLETIONS, ERRORS, REPLIES, WAITS

bodies = spoilt_json(COMPLETIONS).map(str.encode)
waits = spoilt_bytes(st.sampled_from(WAITS).map(str.encode)).map(lambda raw: raw.decode("latin-1"))
headers = st.dictionaries(st.sampled_from(["retry-after", "retry-after-ms"]), waits)


@examples(400)
@given(st.sampled_from(["{}", "```json\n{}\n```", "Sure! {}", "```{}"]), spoilt_json(REPLIES))
def test_replies(wrapping, reply):
    check_reply(wrapping.format(reply))


@examples(300)
@given(bodies | spoilt_bytes(bodies))
def test_completions(body):
    check_completion(body)


@examples(200)
@given(st.sampled_from([400, 402, 429, 503]) | st.integers(100, 999), headers, spoilt_json(ERRORS))
def test_errors(status, headers, text):
    check_error(status, headers, text)
