# The simulated CUDA driver and NCCL, and the tests that need them. See docs/testing.md.

tests_support_libsupport_la_SOURCES += tests/sim/control.h tests/sim/harness.c tests/sim/harness.h

# Linked as a program, so that it is a shared object even under --disable-shared.
if HAVE_CUDA
check_PROGRAMS += tests/sim/simulator.so
tests/sim/harness.lo: | tests/sim/simulator.so
endif
tests_sim_simulator_so_SOURCES = \
	tests/sim/driver/devices.c \
	tests/sim/driver/graphs.c \
	tests/sim/driver/managed.c \
	tests/sim/driver/memory.c \
	tests/sim/driver/nccl.c \
	tests/sim/driver/pieces.c \
	tests/sim/driver/settings.c \
	tests/sim/driver/simulator.c \
	tests/sim/driver/simulator.h \
	tests/sim/driver/streams.c \
	tests/sim/driver/work.c
tests_sim_simulator_so_CFLAGS = $(AM_CFLAGS) -fPIC
tests_sim_simulator_so_LDFLAGS = -Wc,-shared
tests_sim_simulator_so_LDADD = -lm

check_LTLIBRARIES += tests/sim/libjob.la
tests_sim_libjob_la_SOURCES = tests/sim/job.c tests/sim/job.h

SIM_TESTS = \
	tests/sim/budget \
	tests/sim/failures \
	tests/sim/links \
	tests/sim/many \
	tests/sim/nccl \
	tests/sim/placement \
	tests/sim/ranks \
	tests/sim/steps \
	tests/sim/user_work \
	tests/sim/vigilance
tests_sim_budget_LDADD = tests/sim/libjob.la $(TEST_LIBS)
tests_sim_failures_LDADD = tests/sim/libjob.la $(TEST_LIBS)
tests_sim_links_LDADD = tests/sim/libjob.la $(TEST_LIBS)
tests_sim_many_LDADD = tests/sim/libjob.la $(TEST_LIBS)
tests_sim_ranks_LDADD = tests/sim/libjob.la $(TEST_LIBS)
tests_sim_nccl_LDADD = tests/sim/libjob.la $(TEST_LIBS)
tests_sim_placement_LDADD = tests/sim/libjob.la $(TEST_LIBS)
tests_sim_steps_LDADD = tests/sim/libjob.la $(TEST_LIBS)
tests_sim_user_work_LDADD = tests/sim/libjob.la $(TEST_LIBS)
tests_sim_vigilance_LDADD = tests/sim/libjob.la $(TEST_LIBS)

check_PROGRAMS += $(SIM_TESTS)
TESTS += $(SIM_TESTS) tests/sim/command.sh
EXTRA_DIST += tests/sim/command.sh
