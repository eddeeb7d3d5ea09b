# Tests of 3MF and glTF.

check_PROGRAMS += tests/io/scene_round_trip
tests_io_scene_round_trip_SOURCES = tests/io/scene/round_trip.c
tests_io_scene_round_trip_LDADD = tests/io/libfiles.la $(TEST_LIBS)

SCENE_SHELL_TESTS = tests/io/scene/gltf.sh tests/io/scene/threemf.sh
TESTS += tests/io/scene_round_trip $(SCENE_SHELL_TESTS)
EXTRA_DIST += $(SCENE_SHELL_TESTS) $(SCENE_SHELL_TESTS:.sh=.py) tests/io/scene/scenes.py
