# Every format under damage, failing allocations and failing disks, and the fuzzer.

check_LTLIBRARIES += tests/io/damage/libspecimens.la
tests_io_damage_libspecimens_la_SOURCES = \
	tests/io/damage/dense_specimens.c \
	tests/io/damage/nvdb_specimens.c \
	tests/io/damage/pack.h \
	tests/io/damage/scene_specimens.c \
	tests/io/damage/specimens.c \
	tests/io/damage/specimens.h \
	tests/io/damage/wrap.h \
	tests/io/damage/trimesh_specimens.c \
	tests/io/damage/vdb_specimens.c
DAMAGE_LIBS = tests/io/damage/libspecimens.la tests/io/libfiles.la $(TEST_LIBS)

DAMAGE_TESTS = tests/io/damage_allocations tests/io/damage_cuts tests/io/damage_interruptions \
	tests/io/damage_memory
check_PROGRAMS += $(DAMAGE_TESTS) tests/io/damage_seeds
TESTS += $(DAMAGE_TESTS)

tests_io_damage_allocations_SOURCES = tests/io/damage/allocations.c
tests_io_damage_allocations_LDADD = $(DAMAGE_LIBS)
tests_io_damage_allocations_LDFLAGS = $(AM_LDFLAGS) \
	-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=free,--wrap=mmap,--wrap=munmap \
	-Wl,--wrap=compress2,--wrap=uncompress,--wrap=deflateInit2_,--wrap=inflateInit2_
tests_io_damage_cuts_SOURCES = tests/io/damage/cuts.c
tests_io_damage_cuts_LDADD = $(DAMAGE_LIBS)
tests_io_damage_interruptions_SOURCES = tests/io/damage/interruptions.c
tests_io_damage_interruptions_LDADD = $(DAMAGE_LIBS)
tests_io_damage_interruptions_LDFLAGS = $(AM_LDFLAGS) \
	-Wl,--wrap=open,--wrap=pwrite,--wrap=fsync,--wrap=flock,--wrap=linkat,--wrap=rename
tests_io_damage_memory_SOURCES = tests/io/damage/memory.c
tests_io_damage_memory_LDADD = $(DAMAGE_LIBS)
tests_io_damage_seeds_SOURCES = tests/io/damage/seeds.c
tests_io_damage_seeds_LDADD = $(DAMAGE_LIBS)

# For .ci/fuzz. Clang compiles the code that sees a file's bytes again, with sanitizers and coverage.
# The rest comes from the library as it was built.
FUZZ_CC = clang
FUZZ_CFLAGS = -std=c11 -O1 -gline-tables-only $(VXS_FLOAT_CFLAGS) \
	-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
FUZZ_COVERED = lib/io/%.c lib/base/transform.c lib/grid/builder.c lib/grid/desc.c \
	lib/grid/draft.c lib/grid/metadata.c lib/geometry/trimesh.c
# Tracing comparisons is slow, and of use only in parsing.
FUZZ_COVERAGE = -fsanitize=fuzzer-no-link $(if $(filter lib/grid/%,$*)$(findstring write,$*)$(findstring \
	encode,$*),-fno-sanitize-coverage=trace-cmp)
FUZZ_OBJECTS = $(patsubst %.c,fuzz/%.o,$(filter $(FUZZ_COVERED),$(KERNEL_LISTS) $(LIB_SOURCES_ALL)) \
	tests/io/damage/fuzzer.c)

fuzz/%.o: %.c config.h
	$(AM_V_CC)$(MKDIR_P) $(@D) && $(FUZZ_CC) -I. $(AM_CPPFLAGS) $(CPPFLAGS) $(FUZZ_CFLAGS) \
		$(if $(filter $(FUZZ_COVERED),$*.c),$(FUZZ_COVERAGE)) -MMD -MP -c -o $@ $<

fuzz/fuzzer: $(FUZZ_OBJECTS) libvoxspan.la
	$(AM_V_CCLD)$(FUZZ_CC) $(FUZZ_CFLAGS) -fsanitize=fuzzer $(LDFLAGS) -o $@ $(FUZZ_OBJECTS) \
		.libs/libvoxspan.a $(LIBS) $(OPENMP_CFLAGS)

-include $(wildcard $(FUZZ_OBJECTS:.o=.d))

EXTRA_DIST += tests/io/damage/fuzzer.c
CLEANFILES += fuzz/fuzzer $(FUZZ_OBJECTS) $(FUZZ_OBJECTS:.o=.d)
