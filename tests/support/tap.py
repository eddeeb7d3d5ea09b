"""TAP for tests in Python."""

import traceback
from unittest import SkipTest


def skip(reason):
    raise SkipTest(reason)


def run_checks(checks):
    """Each is a title, a function that may raise SkipTest, and its arguments."""
    number = 0
    for number, (title, check, *arguments) in enumerate(checks, 1):
        try:
            check(*arguments)
            print(f"ok {number} - {title}")
        except SkipTest as reason:
            print(f"ok {number} - {title} # SKIP {reason}")
        except Exception:
            print(f"not ok {number} - {title}", *traceback.format_exc().splitlines(), sep="\n# ")
    print(f"1..{number}")


def run_cases(cases):
    """The same for functions whose names are their titles."""
    run_checks((case.__name__.removeprefix("test_").replace("_", " "), case) for case in cases)
