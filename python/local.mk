# The Python package. `make python-package` assembles it in python/package/voxspan.

PYTHON_MODULES = $(sort $(wildcard $(srcdir)/python/voxspan/*.py)) $(srcdir)/python/voxspan/py.typed
PYTHON_PACKAGE = python/package/voxspan
PYTHON_LIBRARY = $(PYTHON_PACKAGE)/libvoxspan-python.so

EXTRA_LTLIBRARIES = python/libnative.la
python_libnative_la_SOURCES = \
	python/native/calls.c \
	python/native/command.c \
	python/native/command.h \
	python/native/dlpack.c \
	python/native/dlpack.h \
	python/native/native.h \
	python/native/report.c \
	python/native/table.c

# One file holds the library, the command and their entry points, so nothing else need be installed.
$(PYTHON_LIBRARY): python/libnative.la tools/libcommands.la tools/libsteps.la libvoxspan.la \
		$(PYTHON_MPI_LIBRARY)
	$(AM_V_CCLD)$(MKDIR_P) $(@D) && $(CC) $(AM_CFLAGS) $(CFLAGS) $(LDFLAGS) -shared -o $@ \
		-Wl,-Bsymbolic,--no-undefined,--whole-archive python/.libs/libnative.a .libs/libvoxspan.a \
		-Wl,--no-whole-archive tools/.libs/libcommands.a tools/.libs/libsteps.a \
		$(PYTHON_MPI_LIBS) $(LIBS) -lm

if HAVE_MPI
PYTHON_MPI_LIBRARY = libvoxspan-mpi.la
PYTHON_MPI_LIBS = .libs/libvoxspan-mpi.a $(MPI_LIBS)
endif

$(PYTHON_PACKAGE)/_steps.py: python/generate_steps.py $(PYTHON_LIBRARY)
	$(AM_V_GEN)$(PYTHON) $< $(PYTHON_LIBRARY) >$@.tmp && mv $@.tmp $@

python-package: $(PYTHON_PACKAGE)/_steps.py
	$(AM_V_at)cp -pf $(PYTHON_MODULES) $(PYTHON_PACKAGE)

# A wheel's `voxspan`. It links only the C library, or auditwheel would put a Python script in its place.
python/launcher: python/native/launcher.c python/native/command.h config.h
	$(AM_V_CCLD)$(MKDIR_P) $(@D) && $(COMPILE) $(LDFLAGS) -fno-openmp -o $@ $< -Wl,--as-needed -ldl

# Python cannot load a library that was built with sanitizers.
PYTHON_SKIP = $(if $(findstring -fsanitize,$(CFLAGS)),this build has sanitizers)
check_DATA = $(if $(PYTHON_SKIP),,$(if $(shell command -v $(PYTHON)),python-package python/launcher))
TESTS += python/tests/launcher.sh python/tests/pytest.sh
AM_TESTS_ENVIRONMENT += export PYTHON='$(PYTHON)' PYTHON_SKIP='$(PYTHON_SKIP)';

clean-python:
	rm -rf python/package

clean-local: clean-python

.PHONY: python-package clean-python

CLEANFILES += python/launcher python/libnative.la
EXTRA_DIST += pyproject.toml python/build_hook.py python/make-wheel python/native/launcher.c \
	python/tools.txt python/tests/launcher.sh python/tests/pytest.sh \
	$(patsubst $(srcdir)/%,%,$(wildcard $(srcdir)/python/tests/*.py))
EXTRA_DIST += python/generate_steps.py $(PYTHON_MODULES:$(srcdir)/%=%)
