# File formats.
