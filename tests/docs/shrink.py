"""Cuts an example's work down to what a test can afford.

Only well-formed numbers are replaced, so the command still sees every mistake in the example.
"""

import re

MOST_VOXELS_A_LENGTH = 24
SHAPES = {"--sphere", "--box", "--torus", "--capsule"}
NUMBER = r"\d+(?:\.\d+)?"


def split_steps(words):
    steps = [[]]
    for word in words:
        if re.match(r"--?[a-z]", word):
            steps.append([])
        steps[-1].append(word)
    return steps


def numbers_of(step, keys):
    values = [word.partition("=")[2] for word in step if re.match(f"({keys})=", word)]
    return [float(number) for value in values for number in re.findall(NUMBER, value)]


def with_values(words, key, pattern, value):
    return [f"{key}={value}" if re.fullmatch(f"{key}={pattern}", word) else word for word in words]


def with_coarser_voxels(words):
    """Every voxel size grows by one factor, until no shape is large."""
    shapes = [step for step in split_steps(words) if SHAPES.intersection(step[:1])]
    factor = max((length / voxel / MOST_VOXELS_A_LENGTH for step in shapes
                  for voxel in numbers_of(step, "voxel")
                  for length in numbers_of(step, "radius|size")), default=1)
    return [f"voxel={float(word[6:]) * max(factor, 1):g}"
            if re.fullmatch(f"voxel={NUMBER}", word) else word for word in words]


def with_small_picture(words):
    words = with_values(with_values(words, "samples", r"\d+", 2), "size", r"\d+x\d+|\d+|x\d+", "32x24")
    return words if any(word.startswith("size=") for word in words) else [*words, "size=32x24"]


def with_two_frames(step):
    found = re.fullmatch(r"--frames (\d+)-\d+(x(\d+))?", " ".join(step[:2]))
    if not found:
        return step
    first = int(found[1])
    return ["--frames", f"{first}-{first + int(found[3] or 1)}{found[2] or ''}", *step[2:]]


def with_tiny_bench(words):
    sizes = {"radius": 16, "resolution": 16}
    kept = [word for word in words if not re.fullmatch(rf"({'|'.join(sizes)})=\d+", word)]
    if "--split" in kept and kept[kept.index("--split") + 1].isdigit():
        kept[kept.index("--split") + 1] = "2"
    return kept + [f"{key}={size}" for key, size in sizes.items()]


def shrink(words, keeps_voxels):
    if "help" in words:
        return words
    if "bench" in words:
        return with_tiny_bench(words)
    if not keeps_voxels:
        words = with_values(with_coarser_voxels(words), "resolution", r"\d+", 32)
    steps = [with_two_frames(step) for step in split_steps(words)]
    if "render" in words:
        return with_small_picture(sum(steps, []))
    return sum((with_small_picture(step) if step[:1] == ["--render"] else step for step in steps), [])
