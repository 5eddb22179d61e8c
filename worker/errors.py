"""The kinds of failure, each named for what the caller must do about it.

Their messages reach the logs, so they never hold users' text or a key.
"""


class Park(Exception):
    """This event is at fault: set it aside with the cause, and go on.

    `detail` may quote the event. It is stored beside the parked bytes and never logged.
    """

    kind = "invalid"

    def __init__(self, cause: str, detail: str = "") -> None:
        super().__init__(cause)
        self.detail = detail


class Conflict(Park):
    """Other content is already posted under this event's id."""

    kind = "conflict"


class Failed(Park):
    """A valid event could not be judged or posted. A long run of these is the operator's fault."""

    kind = "failed"


class Retry(Exception):
    """A passing fault: try again, no sooner than `after_s`."""

    def __init__(self, cause: str, after_s: float = 0.0) -> None:
        super().__init__(cause)
        self.after_s = after_s


class Halt(Exception):
    """Only the operator can mend this: take no more events, and say why."""


class Refused(Exception):
    """What a person asked for cannot be done, and nothing has changed. The message says why."""
