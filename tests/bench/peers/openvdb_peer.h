// Timing OpenVDB's tools. Most work in place, and the copies that they consume are not timed.
#ifndef TESTS_BENCH_OPENVDB_PEER_H
#define TESTS_BENCH_OPENVDB_PEER_H

#include "peer.h"

#include <openvdb/openvdb.h>

using Floats = openvdb::FloatGrid::Ptr;

// Returns its result, or nothing if that is a itself.
using Operation =
    std::function<openvdb::GridBase::Ptr(openvdb::FloatGrid &a, openvdb::FloatGrid &b)>;

#define RETURNS(call)                                                                              \
    [&]([[maybe_unused]] FloatGrid &a, [[maybe_unused]] FloatGrid &b) -> GridBase::Ptr {           \
        return call;                                                                               \
    }
#define IN_PLACE(...)                                                                              \
    [&]([[maybe_unused]] FloatGrid &a, [[maybe_unused]] FloatGrid &b) -> GridBase::Ptr {           \
        __VA_ARGS__;                                                                               \
        return nullptr;                                                                            \
    }

// A grid that is made when a case first needs it.
using Input = std::function<Floats()>;
Input lazily(const Input &make);

struct Cases {
    Request request;
    Input grid;    // from the file
    Input fog;     // the same, classed as fog
    Input shifted; // the same, a quarter of its width further along x

    // Runs the operation on fresh copies of a and b, if the case is wanted.
    void measure(const std::string &name, const Input &a, const Input &b,
                 const Operation &operation) const;
};

void measure_level_sets(const Cases &cases);
void measure_surfaces(const Cases &cases);
void measure_toolbox(const Cases &cases);

#endif
