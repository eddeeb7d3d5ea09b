"""Writes .vdb files of versions 220 and 221, which no present library does."""

import struct
import zlib

import numpy as np

TYPES = {"float": ("f4", 1), "vec3s": ("f4", 3), "bool": ("?", 1)}


def text(words):
    return struct.pack("<I", len(words)) + words.encode()


def bits(flags):
    return np.packbits(flags, bitorder="little").tobytes()


class Tree:
    """Random values in every slot of an upper node, two lower nodes and their leaves."""

    def __init__(self, kind, zipped, half, buffers):
        self.kind, self.zipped, self.half, self.buffers = kind, zipped, half, buffers
        self.random = np.random.default_rng(1)
        self.leaves = b""

    def values(self, count):
        element, channels = TYPES[self.kind]
        return (self.random.integers(0, 3, (count, channels)) / 2).astype(element)

    def chunk(self, count):
        plain = self.values(count).astype("f2" if self.half else TYPES[self.kind][0]).tobytes()
        packed = zlib.compress(plain)
        return struct.pack("<q", len(packed)) + packed if self.zipped else plain

    def leaf(self, origin):
        mask = bits(self.random.random(512) < 0.3)
        self.leaves += mask + struct.pack("<3i", *origin)
        if self.kind == "bool":
            self.leaves += bits(self.values(512))
        else:
            self.leaves += bytes([self.buffers])
            self.leaves += b"".join(self.chunk(512) for _ in range(self.buffers))
        return mask

    def branch(self, origin, across):
        children = np.zeros(across**3, bool)
        children[[0, 2] if across == 32 else [0, 1, 77, 4095]] = True
        active = (self.random.random(across**3) < 0.01) & ~children
        data = bits(children) + bits(active) + self.chunk(int((~children).sum()))
        for slot in np.flatnonzero(children):
            at = origin + np.array(np.unravel_index(slot, (across,) * 3)) * (8, 128)[across == 32]
            data += self.branch(at, 16) if across == 32 else self.leaf(at)
        return data

    def topology(self):
        root = struct.pack("<i", 1) + self.values(1).tobytes() + struct.pack("<2I", 1, 1)
        tile = struct.pack("<3i", 4096, 0, 0) + self.values(1).tobytes() + b"\1"
        return root + tile + struct.pack("<3i", -4096, 0, 0) + self.branch([-4096, 0, 0], 32)


def old_file(version, kind, zipped=False, half=False, buffers=1, frustum=False, offsets=True):
    tree = Tree(kind, zipped, half, buffers)
    data = b" BDV\0\0\0\0" + struct.pack("<3I2?", version, 0, 99, offsets, zipped)
    data += b"01234567-89ab-cdef-0123-456789abcdef" + struct.pack("<2I", 0, 1)
    data += text("old") + text(f"Tree_{kind}_5_4_3" + "_HalfFloat" * half) + text("")
    grid = struct.pack("<I", 1 + half) + text("name") + text("string") + text("old")
    grid += (text("is_saved_as_half_float") + text("bool") + text("\1")) * half
    if frustum:
        grid += text("NonlinearFrustumMap")
        grid += struct.pack("<6i2d" if version == 220 else "<8d", -1, 0, 2, 9, 19, 29, 0.5, 4)
    grid += text("AffineMap") + np.diag([0.5, 0.5, 2, 1]).tobytes() + tree.topology()
    places = len(data) + 24 + np.cumsum([0, len(grid), len(tree.leaves)])
    return data + struct.pack("<3q", *places * offsets) + grid + tree.leaves
