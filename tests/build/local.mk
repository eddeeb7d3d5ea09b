# Tests of what the build produces.

BUILD_TESTS = \
	tests/build/completion.sh \
	tests/build/headers.sh \
	tests/build/installed.sh \
	tests/build/layers.sh \
	tests/build/library.sh \
	tests/build/manual.sh \
	tests/build/renderers.sh \
	tests/build/same_bytes.sh \
	tests/build/samples.sh
TESTS += $(BUILD_TESTS)
EXTRA_DIST += $(BUILD_TESTS) tests/build/common.sh tests/build/consumer/CMakeLists.txt \
	tests/build/consumer/ranks.c tests/build/consumer/read.c
AM_TESTS_ENVIRONMENT += export LINKS_STATICALLY=$(VXS_LINKS_STATICALLY);

installcheck-local:
	$(AM_V_at)$(AM_TESTS_ENVIRONMENT) PKG_CONFIG_PATH='$(pkgconfigdir)' bindir='$(bindir)' \
		CFLAGS='$(CFLAGS)' bash $(top_srcdir)/tests/build/installed.sh | \
		$(AWK) '{ print } /^not ok/ { bad = 1 } /^1\.\./ { ended = 1 } END { exit bad || !ended }'
