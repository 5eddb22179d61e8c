"""Python's garbage collector, set for processes that hold many short-lived objects."""

import gc


def spare_the_collector() -> None:
    gc.freeze()  # what is imported stays
    # The objects in flight rise and fall by a hundred thousand, and none of them is garbage.
    gc.set_threshold(250_000, 20)
    gc.enable()
