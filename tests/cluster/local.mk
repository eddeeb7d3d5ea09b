# Tests across MPI ranks. See docs/cluster.md.

if HAVE_MPI
check_PROGRAMS += tests/cluster/library
endif
tests_cluster_library_LDADD = libvoxspan-mpi.la libvoxspan.la

CLUSTER_TESTS = tests/cluster/failures.sh tests/cluster/gpu.sh tests/cluster/same_bytes.sh
TESTS += $(CLUSTER_TESTS)
EXTRA_DIST += $(CLUSTER_TESTS) tests/cluster/common.sh tests/cluster/job.sh
