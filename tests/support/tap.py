"""TAP for tests in Python."""

import traceback
from unittest import SkipTest


def run_cases(cases):
    """Calls each function. Its name is its title, and it may raise SkipTest."""
    for number, case in enumerate(cases, 1):
        title = f"{number} - {case.__name__.removeprefix('test_').replace('_', ' ')}"
        try:
            case()
            print("ok", title)
        except SkipTest as reason:
            print("ok", title, "# SKIP", reason)
        except Exception:
            print(f"not ok {title}", *traceback.format_exc().splitlines(), sep="\n# ")
    print(f"1..{len(cases)}")
