"""Builds and takes apart NanoVDB buffers and files, sharing nothing with the library."""

import struct
import zlib
from dataclasses import dataclass, field

import numpy as np

# Each type's number, element and channels.
TYPES = {"float": (1, "f4", 1), "double": (2, "f8", 1), "int16": (3, "i2", 1),
         "int32": (4, "i4", 1), "int64": (5, "i8", 1), "vec3s": (6, "f4", 3),
         "vec3d": (7, "f8", 3), "mask": (8, "?", 1), "half": (9, "f2", 1),
         "uint32": (10, "u4", 1), "bool": (11, "?", 1), "rgba8": (12, "u1", 4),
         "vec4s": (17, "f4", 4), "vec4d": (18, "f8", 4), "index": (19, "u8", 1),
         "onindex": (20, "u8", 1), "vec3u8": (24, "u1", 3), "vec3u16": (25, "u2", 3),
         "uint8": (26, "u1", 1)}
HEADER, ABSENT = 736, 0xFFFFFFFF
LEAF_ORIGINS = [(-8, 0, 8), (-136, 16, 0), (0, 0, 0), (0, 0, 8)]
TILES = [((8, 8, 8), 8, True), ((16, 0, 0), 8, False), ((-256, 128, 0), 128, True),
         ((256, 0, 0), 128, False), ((0, -4096, 4096), 4096, True), ((8192, 0, 0), 4096, False)]


def version_of(minor, patch=0):
    return 32 << 21 | minor << 10 | patch


def padded(data, unit=32):
    return bytes(data) + bytes(-len(data) % unit)


def bits(flags):
    return np.packbits(flags, bitorder="little").tobytes()


@dataclass
class Tree:
    """Values are rows of one array: the background, each tile, then 512 for each leaf."""

    values: np.ndarray
    masks: np.ndarray
    tiles: list = field(default_factory=lambda: TILES)

    def leaf(self, number):
        return self.values[1 + len(self.tiles) + 512 * number:][:512]

    def with_values(self, values):
        return Tree(values, self.masks, self.tiles)


def random_tree(kind, seed=1):
    _, element, channels = TYPES[kind]
    random = np.random.default_rng(seed)
    masks = random.random((len(LEAF_ORIGINS), 512)) < np.array([[0.5], [0.02], [1], [0]])
    shape = 1 + len(TILES) + masks.size, channels
    if kind == "mask":
        values = np.r_[False, [tile[2] for tile in TILES], masks.ravel()].reshape(shape)
    elif element[0] in "iu":
        limits = np.iinfo(element)
        values = random.integers(limits.min, limits.max, shape, element, endpoint=True)
    else:
        values = random.random(shape) < 0.5 if element == "?" else random.normal(size=shape)
    return Tree(values.astype(element), masks)


def record_of(kind, *before):
    """A C struct of those members and then the four statistics."""
    _, element, channels = TYPES[kind]
    moment = "?" if element == "?" else "f8" if element[1] == "8" else "f4"
    return np.dtype([*before, ("least", element, (channels,)), ("most", element, (channels,)),
                     ("mean", moment), ("deviation", moment)], align=True)


def heads_of(kind):
    """What precedes the body of the root, an upper node, a lower node and a leaf."""
    _, element, channels = TYPES[kind]
    box = "box", "i4", 6
    return [record_of(kind, box, ("entries", "u4"), ("background", element, (channels,))),
            *(record_of(kind, box, ("flags", "i4", 2), ("masks", "u1", slots // 4))
              for slots in (32768, 4096)),
            record_of(kind, ("box", "u1", 15), ("flags", "u1"), ("masks", "u1", 64))]


def leaf_bytes(kind, tree, number, old_index):
    mask, values = tree.masks[number], tree.leaf(number)
    sparse = kind == "onindex"
    start = struct.pack("<3i4B", *LEAF_ORIGINS[number], 7, 7, 7, 16 * sparse) + bits(mask)
    if kind in ("index", "onindex"):
        first = int(values[mask.argmax() if sparse else 0, 0])
        counts = sum(int(mask[:64 * i + 64].sum()) << 9 * i for i in range(7))
        return start + struct.pack("<2Q", *((0, first) if old_index else (first, counts * sparse)))
    if kind in ("bool", "mask"):
        return padded(start + (bits(values) if kind == "bool" else b""))
    return padded(start.ljust(heads_of(kind)[3].itemsize, b"\0")) + values.tobytes()


def cube(origin, side):
    return tuple(number // side * side for number in origin)


def nodes_of(kind, tree, scattered, old_index):
    """The root and then every node, breadth first, as (offset, bytes)."""
    heads = [len(padded(bytes(head.itemsize))) for head in heads_of(kind)]
    slot_size = len(padded(tree.values[0].tobytes(), 8))
    items = {(origin, side): (active, value.tobytes())
             for (origin, side, active), value in zip(tree.tiles, tree.values[1:])}
    places = [(origin, 8) for origin in LEAF_ORIGINS] + list(items)
    order = [(cube(origin, side), side) for side in (4096, 128)
             for origin in sorted({cube(at, side) for at, own in places if own < side})]
    order += [(origin, 8) for origin in sorted(LEAF_ORIGINS, key=lambda at: (cube(at, 128), at))]
    entries = [place for place in [*order, *items] if place[1] == 4096]
    value_at = 24 if tree.values.itemsize == 8 else 20
    entry_size = len(padded(bytes(value_at) + tree.values[0].tobytes()))
    bodies = {(origin, 8): leaf_bytes(kind, tree, number, old_index)
              for number, origin in enumerate(LEAF_ORIGINS)}
    sizes = {4096: heads[1] + 32768 * slot_size, 128: heads[2] + 4096 * slot_size,
             8: len(bodies[order[-1]])}
    offsets, end = {}, HEADER + heads[0] + len(entries) * entry_size
    for place in order[::-1] if scattered else order:
        offsets[place] = end
        end += sizes[place[1]] + 64 * scattered
    for origin, side in order[:-len(LEAF_ORIGINS)]:
        across, child_side = (32, 128) if side == 4096 else (16, 8)
        slots = [tree.values[0].tobytes().ljust(slot_size, b"\0")] * across**3
        masks = np.zeros((2, across**3), bool)
        for at, own in [*order, *items]:
            if own == child_side and cube(at, side) == origin:
                slot = np.ravel_multi_index(np.subtract(at, origin) // own, (across,) * 3)
                if (at, own) in items:
                    masks[0, slot], value = items[at, own]
                else:
                    masks[1, slot] = True
                    value = struct.pack("<q", offsets[at, own] - offsets[origin, side])
                slots[slot] = value.ljust(slot_size, b"\0")
        start = struct.pack("<6iQ", *origin, *np.add(origin, side - 1), 0) + bits(masks)
        bodies[origin, side] = start.ljust(heads[1 + (side == 128)], b"\0") + b"".join(slots)
    head = np.zeros(1, heads_of(kind)[0])
    head["entries"], head["background"] = len(entries), tree.values[0]
    root = padded(head.tobytes())
    for place in entries:
        x, y, z = (number % 2**32 >> 12 for number in place[0])
        active, value = items.get(place, (False, b""))
        child = offsets.get(place, HEADER) - HEADER
        entry = struct.pack("<QqI", x << 42 | y << 21 | z, child, active)
        root += (entry.ljust(value_at, b"\0") + value).ljust(entry_size, b"\0")
    return (HEADER, root), [(offsets[place], bodies[place], place[1]) for place in order], end


def buffer_of(kind, tree, name="grid", minor=4, magic=0, grid_class=0, checksum="none",
              scattered=False, blinds=(), place=(0, 1)):
    """A blind array is (name, class, type, bytes). The checksum is none, head, full or wide."""
    old_index = minor < 5
    root, nodes, end = nodes_of(kind, tree, scattered, old_index)
    data = bytearray(end)
    for offset, body, *_ in [root, *nodes]:
        data[offset:offset + len(body)] = body
    is_long = len(name) > 255
    blinds = [*blinds, *[("", 3, None, name.encode() + b"\0")] * is_long]
    arrays = b""
    for number, (label, data_class, own_kind, content) in enumerate(blinds):
        code, element, channels = TYPES.get(own_kind, (0, "u1", 1))
        size = np.dtype(element).itemsize * channels
        data += struct.pack("<qQ4I256s", 288 * (len(blinds) - number) + len(arrays),
                            len(content) // size, size * (not old_index), 0, data_class, code,
                            label.encode())
        arrays += padded(content)
    data += arrays
    matrix = [0.5, 0, 0, 0, 0.5, 0, 0, 0, 0.5, 2, 0, 0, 0, 2, 0, 0, 0, 2, 1, 2, 3, 1]
    levels = [[offset for offset, _, own in nodes if own == side] for side in (8, 128, 4096)]
    code = TYPES["index" if old_index and kind == "onindex" else kind][0]
    struct.pack_into("<7sB8x4IQ255sx22f22d48x3d2IqI20x4Q3I", data, 0, b"NanoVDB", 48 + magic,
                     version_of(minor), is_long + 32 * (not scattered), *place, len(data),
                     name.encode(), *matrix, *matrix, 0.5, 0.5, 0.5, grid_class, code, end,
                     len(blinds), *(min(level) - 672 for level in levels), 64, *map(len, levels))
    head = zlib.crc32(data[16:HEADER + len(root[1]) * (minor <= 6)])
    parts = [body for _, body, _ in nodes]
    if minor > 6:
        cuts = [*range(HEADER, len(data) - 4095, 4096), len(data)]
        parts = [data[first:last] for first, last in zip(cuts, cuts[1:])]
    tail = zlib.crc32(np.array([*map(zlib.crc32, parts)], "u8" if checksum == "wide" else "u4"))
    struct.pack_into("<2I", data, 8, ABSENT if checksum == "none" else head,
                     ABSENT if checksum in ("none", "head") else tail)
    return bytes(data)


def segment_of(*payloads, magic=0, zipped=False):
    records = bodies = b""
    for plain in payloads:
        body = zlib.compress(plain, 1) if zipped else plain
        body = struct.pack("<Q", len(body)) * zipped + body
        name = plain[40:296].partition(b"\0")[0] + b"\0"
        key = 0
        for byte in name[:-1]:
            key = (key * 67 + byte + (key >> 56)) % 2**64
        records += struct.pack("<3Q8x4s4s96xI28xH2x4s", len(plain), len(body), key, plain[636:640],
                               plain[632:636], len(name), zipped, plain[16:20]) + name
        bodies += body
    start = struct.pack("<7sB4s2H", b"NanoVDB", 48 + magic, plain[16:20], len(payloads), zipped)
    return start + records + bodies


def take_apart(kind, file):
    """The record, header and node heads of a file of one uncompressed, breadth-first grid."""
    data = file[192 + struct.unpack_from("<I", file, 152)[0]:]
    *offsets, leaves, lowers, uppers = struct.unpack_from("<4Q3I", data, 672)
    ends = [offsets[2], offsets[1], offsets[0], len(data) - 672]
    return file[16:192], data[:HEADER], [
        np.ndarray(count, head, data, 672 + first, (end - first) // count)
        for head, count, first, end in zip(heads_of(kind), (1, uppers, lowers, leaves),
                                           offsets[::-1], ends)]
