"""A pytest plugin that prints each result as TAP, on descriptor 3."""

import os

count = 0


def tell(report):
    global count
    count += 1
    name = " ".join(report.nodeid.replace("#", "N").split())
    directive = ""
    if report.skipped:
        reason = report.wasxfail if hasattr(report, "wasxfail") else report.longrepr[2].removeprefix("Skipped: ")
        directive = " # SKIP " + " ".join(reason.split())
    os.write(3, f"{'not ok' if report.failed else 'ok'} {count} - {name}{directive}\n".encode())


def pytest_collectreport(report):
    if not report.passed:
        tell(report)


def pytest_runtest_logreport(report):
    if report.when == "call" or not report.passed:
        tell(report)


def pytest_sessionfinish():
    os.write(3, f"1..{count}\n".encode())
