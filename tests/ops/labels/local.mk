# Tests of the distance transform, of labelling and of measuring regions.

LABEL_TESTS = \
	tests/ops/labels_distance \
	tests/ops/labels_label \
	tests/ops/labels_regions

check_PROGRAMS += $(LABEL_TESTS)
TESTS += $(LABEL_TESTS) tests/ops/labels/scipy.sh
EXTRA_DIST += tests/ops/labels/scipy.sh tests/ops/labels/with_scipy.py

LABEL_TEST_SCANS = tests/ops/labels/scans.c tests/ops/labels/scans.h

tests_ops_labels_distance_SOURCES = tests/ops/labels/distance.c $(LABEL_TEST_SCANS)
tests_ops_labels_distance_LDADD = $(TEST_LIBS)
tests_ops_labels_label_SOURCES = tests/ops/labels/label.c $(LABEL_TEST_SCANS)
tests_ops_labels_label_LDADD = $(TEST_LIBS)
tests_ops_labels_regions_SOURCES = tests/ops/labels/regions.c $(LABEL_TEST_SCANS)
tests_ops_labels_regions_LDADD = $(TEST_LIBS)
