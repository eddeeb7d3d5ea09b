"""Usage: pixels.py EXPRESSION FILE.png...

Exits with 0 if the expression is true of the pictures, which it sees as `p` and `q`. They are
decoded here, without libpng.
"""
import math
import struct
import sys
import zlib


def paeth(left, above, corner):
    guess = left + above - corner
    return min((left, above, corner), key=lambda value: abs(guess - value))


PREDICTORS = [
    lambda left, above, corner: 0,
    lambda left, above, corner: left,
    lambda left, above, corner: above,
    lambda left, above, corner: (left + above) // 2,
    paeth,
]


def chunks(data):
    assert data[:8] == b"\x89PNG\r\n\x1a\n"
    at = 8
    while at < len(data):
        end = at + 8 + int.from_bytes(data[at : at + 4], "big")
        assert zlib.crc32(data[at + 4 : end]) == int.from_bytes(data[end : end + 4], "big")
        yield data[at + 4 : at + 8], data[at + 8 : end]
        at = end + 4


class Picture:
    def __init__(self, path):
        with open(path, "rb") as file:
            parts = list(chunks(file.read()))
        assert parts[-1][0] == b"IEND"
        width, height, *form = struct.unpack(">2I5B", parts[0][1])
        assert form == [8, 6, 0, 0, 0], "8-bit RGBA"
        data = zlib.decompress(b"".join(body for kind, body in parts if kind == b"IDAT"))
        stride = 4 * width + 1
        assert len(data) == stride * height
        self.size = width, height
        self.pixels = {}
        above = bytes(stride + 3)
        for y in range(height):
            predict = PREDICTORS[data[y * stride]]
            row = bytearray(4) + data[y * stride + 1 : (y + 1) * stride]
            for i in range(4, len(row)):
                row[i] = (row[i] + predict(row[i - 4], above[i], above[i - 4])) & 255
            self.pixels.update(((x, y), tuple(row[4 * x + 4 : 4 * x + 8])) for x in range(width))
            above = row
        self.corner = self.pixels[0, 0]
        self.middle = self.pixels[width // 2, height // 2]
        # In pixels, each counted by its alpha.
        self.area = sum(pixel[3] for pixel in self.pixels.values()) / 255

    def __getitem__(self, place):
        return self.pixels[place]

    def centre(self):
        """Of what is opaque."""
        return [
            sum((place[axis] + 0.5) * pixel[3] for place, pixel in self.pixels.items()) / 255 / self.area
            for axis in (0, 1)
        ]

    def mean(self, reach):
        """Each channel over the square of pixels that near the middle."""
        x, y = (side // 2 for side in self.size)
        square = [self[x + i, y + j] for i in range(-reach, reach) for j in range(-reach, reach)]
        return [sum(channel) / len(square) for channel in zip(*square)]

    def __repr__(self):
        return f"{self.size}: corner {self.corner}, middle {self.middle}, area {self.area}"


def near(value, expected, tolerance):
    if abs(value - expected) <= tolerance:
        return True
    print(f"{value} is not within {tolerance} of {expected}")
    return False


pictures = dict(zip("pq", map(Picture, sys.argv[2:])))
if not eval(f"({sys.argv[1]})", {"near": near, **vars(math), **pictures}):
    sys.exit(f"false of {pictures}")
