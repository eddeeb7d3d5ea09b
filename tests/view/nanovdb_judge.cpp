// Usage: nanovdb_judge FILE.nvdb POSITION. Compares probe's records with NanoVDB's own samplers.
#include "record.h"

#include <cstdio>
#include <cstdlib>
#include <nanovdb/util/IO.h>
#include <nanovdb/util/SampleFromVoxels.h>

namespace
{

float part(float value, int)
{
    return value;
}

float part(nanovdb::Vec3f value, int channel)
{
    return value[channel];
}

// Differences are in units of the last place of the largest voxel that a sample reads.
template <typename Value> int judge(const nanovdb::NanoGrid<Value> &grid, int channels)
{
    auto accessor = grid.getAccessor();
    double worst = 0;
    int varied = 0;
    probe_record record;
    while (std::fread(&record, sizeof record, 1, stdin) == 1) {
        nanovdb::Vec3d at(record.index[0], record.index[1], record.index[2]);
        const Value values[] = {nanovdb::createSampler<0>(accessor)(at),
                                nanovdb::createSampler<1>(accessor)(at),
                                nanovdb::createSampler<2>(accessor)(at)};
        for (int c = 0; c < channels; c++) {
            double largest = 1e-30;
            for (int i = 0; i < 27; i++) {
                auto voxel = at.floor().offsetBy(i / 9 - 1, i / 3 % 3 - 1, i % 3 - 1);
                largest = std::fmax(largest, std::fabs(part(accessor.getValue(voxel), c)));
            }
            auto compare = [&](float ours, float theirs) {
                double places = std::fabs(ours - theirs) / largest / 0x1p-23;
                worst = places <= worst ? worst : places;
            };
            for (int order = 0; order < 3; order++) {
                compare(record.values[order][c], part(values[order], c));
            }
            if constexpr (std::is_same_v<Value, float>) {
                auto gradient = nanovdb::createSampler<1>(accessor).gradient(at);
                for (int axis = 0; axis < 3; axis++) {
                    compare(record.gradients[1][axis], gradient[axis]);
                }
            }
        }
        varied += values[0] != values[1];
    }
    std::printf("%d samples between unequal voxels; at worst %.2f last places apart\n", varied,
                worst);
    return varied > 500 && worst <= 8 ? 0 : 1;
}

} // namespace

int main(int, char **argv)
{
    auto handle = nanovdb::io::readGrid(argv[1], static_cast<uint64_t>(std::atoi(argv[2])));
    return handle.grid<float>() ? judge(*handle.grid<float>(), 1)
                                : judge(*handle.grid<nanovdb::Vec3f>(), 3);
}
