# Every format under damage, failing allocations and failing disks, and the fuzzer.

check_LTLIBRARIES += tests/io/damage/libspecimens.la
tests_io_damage_libspecimens_la_SOURCES = \
	tests/io/damage/specimens.c \
	tests/io/damage/specimens.h \
	tests/io/damage/trimesh_specimens.c \
	tests/io/damage/vdb_specimens.c
DAMAGE_LIBS = tests/io/damage/libspecimens.la tests/io/libfiles.la $(TEST_LIBS)

check_PROGRAMS += tests/io/damage_seeds
tests_io_damage_seeds_SOURCES = tests/io/damage/seeds.c
tests_io_damage_seeds_LDADD = $(DAMAGE_LIBS)

# For .ci/fuzz. Clang compiles the code that sees a file's bytes again, with sanitizers and coverage.
# The rest comes from the library as it was built.
FUZZ_CC = clang
FUZZ_CFLAGS = -std=c11 -O1 -gline-tables-only $(VXS_FLOAT_CFLAGS) \
	-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
FUZZ_COVERED = lib/io/%.c lib/base/transform.c lib/grid/builder%.c lib/grid/desc.c \
	lib/grid/draft.c lib/grid/layout.c lib/grid/metadata.c lib/grid/trimesh.c
FUZZ_OBJECTS = $(patsubst %.c,fuzz/%.o,$(filter $(FUZZ_COVERED),$(libvoxspan_la_SOURCES)) \
	tests/io/damage/fuzzer.c)

fuzz/%.o: %.c config.h
	$(AM_V_CC)$(MKDIR_P) $(@D) && $(FUZZ_CC) -I. $(AM_CPPFLAGS) $(CPPFLAGS) $(FUZZ_CFLAGS) \
		$(if $(filter $(FUZZ_COVERED),$*.c),-fsanitize=fuzzer-no-link) -MMD -MP -c -o $@ $<

fuzz/fuzzer: $(FUZZ_OBJECTS) libvoxspan.la
	$(AM_V_CCLD)$(FUZZ_CC) $(FUZZ_CFLAGS) -fsanitize=fuzzer $(LDFLAGS) -o $@ $(FUZZ_OBJECTS) \
		.libs/libvoxspan.a $(LIBS) -lgomp

-include $(wildcard $(FUZZ_OBJECTS:.o=.d))

EXTRA_DIST += tests/io/damage/fuzzer.c
