"""The `maxshapley` command, with a watermark that takes a record for finished once it starts."""

from worker.cli import main
from worker.stream.watermark import Watermark

_start = Watermark.start


def _start_and_finish(self, offset):
    _start(self, offset)
    self.finish(offset)


if __name__ == "__main__":
    Watermark.start = _start_and_finish
    main()
