# Tests of a printer's layers.

LAYER_TESTS = tests/io/layer_contours tests/io/layer_masks

check_PROGRAMS += $(LAYER_TESTS)
TESTS += $(LAYER_TESTS)

tests_io_layer_contours_SOURCES = tests/io/layers/contours.c tests/io/layers/solids.h
tests_io_layer_contours_LDADD = tests/io/libfiles.la $(TEST_LIBS)
tests_io_layer_masks_SOURCES = tests/io/layers/masks.c tests/io/layers/solids.h
tests_io_layer_masks_LDADD = tests/io/libfiles.la $(TEST_LIBS)
