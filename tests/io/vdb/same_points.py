"""Fails unless two listings of point grids, OpenVDB's and ours, have the same values.

Ours has positions in floats, so those may differ by a float's rounding of the largest one.
"""

import sys


def load(path):
    with open(path, encoding="utf-8") as lines:
        rows = [line.rstrip("\n").split("\t") for line in lines if not line.startswith("#")]
    return {row[0]: row[1:] for row in rows}


theirs, ours = map(load, sys.argv[1:3])
assert theirs and theirs.keys() == ours.keys(), theirs.keys() ^ ours.keys()
for name, values in theirs.items():
    assert len(values) == len(ours[name]), name
    if name.endswith("/P"):
        slack = 2**-24 * max(abs(float(value)) for value in values)
        assert all(abs(float(a) - float(b)) <= slack for a, b in zip(values, ours[name])), name
    else:
        assert values == ours[name], name
