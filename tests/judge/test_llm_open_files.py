import resource
from functools import partial

import pytest

from tests.support.events import numbered, write_lines


@pytest.fixture
def attribute(maxshapley, tmp_path):
    def under(soft, hard, exits=0):
        path = write_lines(tmp_path / "e.jsonl", map(numbered, range(300)))
        limit = partial(resource.setrlimit, resource.RLIMIT_NOFILE, (soft, hard))
        return maxshapley("attribute", path, exits=exits, preexec_fn=limit)

    return under


def test_the_default_concurrency_fits_under_a_low_soft_limit(attribute, llm):
    llm.delay_s = 0.3
    done = attribute(soft=64, hard=512)
    assert (done.returncode, done.stderr, len(done.stdout.splitlines())) == (0, "", 300)
    assert llm.most_in_flight > 64


def test_a_hard_limit_that_is_too_low_is_named_before_any_request(attribute, llm):
    done = attribute(soft=256, hard=256, exits=3)
    assert done.returncode == 3
    assert "384 open files are needed and 256 allowed" in done.stderr
    assert not llm.asked
