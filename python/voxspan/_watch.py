"""Progress and Ctrl-C during a call."""

import threading
from collections.abc import Generator

from ._native import Poll
from ._words import Progress


def _listen(progress: Progress | None, raised: list[BaseException]) -> Generator[bool, float, None]:
    """A signal's handler runs as soon as Python code does. A generator resumes inside its `try`, so it
    catches a KeyboardInterrupt that a function would let fall into C, where it would be lost."""
    while True:
        try:
            while True:
                fraction = yield not raised
                if progress:
                    progress(fraction)
        except GeneratorExit:
            return
        except BaseException as exception:
            raised.append(exception)


class Watch:
    """A poll for the library to call, and whatever was raised in it."""

    def __init__(self, progress: Progress | None = None) -> None:
        self.raised: list[BaseException] = []
        listener = _listen(progress, self.raised)
        next(listener)
        self.poll = Poll(listener.send)

    def reraise(self) -> None:
        exception = self.raised[0]
        self.raised.clear()
        raise exception


class _Threads(threading.local):
    def __init__(self) -> None:
        self.watch = Watch()


this_thread = _Threads()
