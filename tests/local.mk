# The C test harness and the library's tests. See docs/testing.md.

check_LTLIBRARIES += tests/support/libsupport.la
tests_support_libsupport_la_SOURCES = \
	tests/support/checks.c \
	tests/support/coords.c \
	tests/support/handles.c \
	tests/support/machines.c \
	tests/support/machines.h \
	tests/support/model.c \
	tests/support/model.h \
	tests/support/model_grid.c \
	tests/support/model_random.c \
	tests/support/random.c \
	tests/support/random.h \
	tests/support/record.c \
	tests/support/runner.c \
	tests/support/test.h

# What a test program links: tests_<area>_<name>_LDADD = $(TEST_LDADD)
TEST_LDADD = tests/support/libsupport.la libvoxspan.la -lm
