"""How well one source supports each key point."""

from collections.abc import Callable

from worker.events.answer import Source
from worker.judge.local.assertion import Assertions
from worker.judge.local.constants import Constants
from worker.judge.local.cues import matches, passages_for
from worker.judge.local.models import Models
from worker.judge.local.restatements import Restatements
from worker.records import FULL_SUPPORT, Span

# The scale never reaches either end, so what comes this close is taken to be there.
_MARGIN = 0.005
# From this support by shared words, no paraphrase is looked for.
_SETTLED = 0.5


def support(
    restatements: Restatements,
    source: Source,
    models: Models,
    constants: Constants,
    checkpoint: Callable[[], None],
) -> list[tuple[int, Span | None]]:
    """Each key point's score and evidence. `checkpoint` raises once nobody waits for them."""
    answer = restatements.answer
    assertions = Assertions(source.text, answer, models, constants)
    passages = passages_for(answer, source.text, checkpoint)
    scored: list[tuple[int, Span | None]] = [(0, None)] * len(answer.key_points)
    unsettled = dict(enumerate(passages.of_points))
    for at, match in enumerate(matches(answer, source, passages, models)):
        checkpoint()
        if match:
            point = answer.key_points[at]
            by_words = constants.scales[point.role](match.cues)
            level = assertions.discounted(by_words, point, match)
            scored[at] = score_of(level), match.span
            # What failed a check gets no second chance.
            if by_words >= _SETTLED or level < by_words / 2:
                del unsettled[at]
    for at, level, span in restatements.find(source.text, unsettled, assertions, checkpoint):
        if score_of(level) > scored[at][0]:
            scored[at] = score_of(level), span
    return [(score, span if score else None) for score, span in scored]


def score_of(level: float) -> int:
    return round(FULL_SUPPORT * min(max((level - _MARGIN) / (1 - 2 * _MARGIN), 0), 1))
