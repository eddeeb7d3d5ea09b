# The editor and its test.
