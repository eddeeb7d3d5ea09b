# Tests of what the build produces.
