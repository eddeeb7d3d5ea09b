# The command, built as tools/voxspan.
