# `make bench` measures the command beside whichever peers are installed; see docs/performance.md.

BENCH =
PEER_CXXFLAGS = -O3 -march=native
PEER_CPPFLAGS =
PEER_LINKFLAGS =
PEER_NVCCFLAGS = -O3 --use_fast_math -arch=native

OPENVDB_PEER_PARTS = \
	tests/bench/peers/openvdb_level_sets.cpp \
	tests/bench/peers/openvdb_main.cpp \
	tests/bench/peers/openvdb_surfaces.cpp \
	tests/bench/peers/openvdb_toolbox.cpp
OPENVDB_PEER_OBJECTS = $(OPENVDB_PEER_PARTS:.cpp=.o)

# $(call peer_with,PEER,HEADER) is the peer's program, if the C++ compiler finds that header.
peer_with = $(shell $(CXX) $(PEER_CPPFLAGS) -std=c++17 -x c++ -E -include $(2) /dev/null \
	>/dev/null 2>&1 && echo tests/bench/peers/$(1))
INSTALLED_PEERS = $(call peer_with,openvdb,openvdb/openvdb.h)
if HAVE_CUDA
INSTALLED_PEERS += $(call peer_with,nanovdb,nanovdb/NanoVDB.h)
endif

$(OPENVDB_PEER_OBJECTS): %.o: %.cpp tests/bench/peers/peer.h tests/bench/peers/openvdb_peer.h
	$(AM_V_at)$(MKDIR_P) $(@D)
	$(AM_V_GEN)$(CXX) -std=c++17 -DNDEBUG $(PEER_CPPFLAGS) $(PEER_CXXFLAGS) -c -o $@ $<

tests/bench/peers/openvdb: $(OPENVDB_PEER_OBJECTS)
	$(AM_V_GEN)$(CXX) $(PEER_LINKFLAGS) -o $@ $(OPENVDB_PEER_OBJECTS) -lopenvdb -ltbb

tests/bench/peers/nanovdb: tests/bench/peers/nanovdb.cu tests/bench/peers/peer.h
	$(AM_V_at)$(MKDIR_P) $(@D)
	$(VXS_V_NVCC)$(NVCC) -std=c++17 $(PEER_CPPFLAGS) $(NVCCFLAGS) $(PEER_NVCCFLAGS) -o $@ $<

.PHONY: bench
bench: tools/voxspan$(EXEEXT)
	$(AM_V_at)$(MAKE) $(AM_MAKEFLAGS) $< $(INSTALLED_PEERS)
	$(AM_V_at)python3 -B $(top_srcdir)/tests/bench/compare.py --voxspan $< \
		$(foreach peer,$(INSTALLED_PEERS),--$(notdir $(peer)) $(peer)) $(BENCH)

TESTS += tests/bench/compare.sh
CLEANFILES += $(OPENVDB_PEER_OBJECTS) tests/bench/peers/openvdb tests/bench/peers/nanovdb
EXTRA_DIST += \
	$(OPENVDB_PEER_PARTS) \
	tests/bench/compare.py \
	tests/bench/peers/openvdb_points.cpp \
	tests/bench/compare.sh \
	tests/bench/dirty.py \
	tests/bench/peers/decimate.py \
	tests/bench/peers/nanovdb.cu \
	tests/bench/peers/openvdb_peer.h \
	tests/bench/peers/peer.h \
	tests/bench/peers/scans.py \
	tests/bench/programs.py \
	tests/bench/run.py \
	tests/bench/subjects.py \
	tests/bench/tables.py
