libvoxspan_la_SOURCES += \
	lib/grid/editor.c \
	lib/grid/editor_grid.c \
	lib/grid/editor_paint.c \
	lib/grid/editor_tree.c \
	lib/grid/editor_tree.h

check_PROGRAMS += tests/grid/editor
TESTS += tests/grid/editor
tests_grid_editor_LDADD = $(TEST_LIBS)
