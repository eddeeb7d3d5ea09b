# Tests of renders and slices.

check_LTLIBRARIES += tests/ops/render/libpictures.la
tests_ops_render_libpictures_la_SOURCES = \
	tests/ops/render/pictures.c \
	tests/ops/render/pictures.h

RENDER_TEST_LIBS = tests/ops/render/libpictures.la $(TEST_LIBS)

RENDER_TESTS = \
	tests/ops/render_cached_light \
	tests/ops/render_coloring \
	tests/ops/render_light \
	tests/ops/render_slices \
	tests/ops/render_views

check_PROGRAMS += $(RENDER_TESTS)
TESTS += $(RENDER_TESTS)

tests_ops_render_cached_light_SOURCES = tests/ops/render/cached_light.c
tests_ops_render_cached_light_LDADD = $(RENDER_TEST_LIBS)
tests_ops_render_coloring_SOURCES = tests/ops/render/coloring.c
tests_ops_render_coloring_LDADD = $(RENDER_TEST_LIBS)
tests_ops_render_light_SOURCES = tests/ops/render/light.c
tests_ops_render_light_LDADD = $(RENDER_TEST_LIBS)
tests_ops_render_slices_SOURCES = tests/ops/render/slices.c
tests_ops_render_slices_LDADD = $(RENDER_TEST_LIBS)
tests_ops_render_views_SOURCES = tests/ops/render/views.c
tests_ops_render_views_LDADD = $(RENDER_TEST_LIBS)
