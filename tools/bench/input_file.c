/* A file's volume or mesh in the sphere's place, scaled to voxels of side 1 as the sphere is. */
#include "bench.h"

#include "../common/console.h"
#include "../grids/describe.h"
#include "../grids/input.h"
#include "../trimeshes/summary.h"

#include <voxspan/resample.h>
#include <voxspan/surface.h>

static vxs_motion scaling_by(double factor)
{
    return (vxs_motion){.struct_size = sizeof(vxs_motion), .scale = {factor, factor, factor}};
}

static bool take_triangles(bench_inputs *inputs, const vxs_trimesh *trimesh, int32_t resolution)
{
    vxs_trimesh_measures found;
    if (!measure_trimesh(trimesh, &found)) {
        return false;
    }
    if (!(found.area > 0)) {
        return FAIL("the input has no triangles with an area");
    }
    double longest = 0;
    for (int axis = 0; axis < 3; axis++) {
        longest = fmax(longest, found.max[axis] - found.min[axis]);
    }
    const vxs_motion scaling = scaling_by(resolution / longest);
    const vxs_sdf_options options = {.struct_size = sizeof options, .voxel_size = 1};
    return succeeded(vxs_trimesh_transform(trimesh, &scaling, NULL, &inputs->trimesh)) &&
           succeeded(vxs_level_set_from_trimesh(inputs->trimesh, &options, &inputs->grid));
}

static bool take_grid(bench_inputs *inputs, const vxs_grid *grid)
{
    vxs_grid_desc desc = describe_grid(grid);
    if (desc.type != VXS_TYPE_FLOAT || desc.channels != 1) {
        return FAIL("the input's first grid is %s, not float; --select and --cast can make one",
                    type_word(&desc).text);
    }
    const vxs_motion scaling = scaling_by(1 / shortest_voxel_side(desc.transform));
    const vxs_transform unit = vxs_transform_uniform(1);
    desc.transform = &unit;
    desc.half_storage = false;
    vxs_metadata *metadata = NULL;
    if (!succeeded(vxs_metadata_create(desc.metadata, &metadata))) {
        return false;
    }
    /* The cases and their peers work on sparse grids, so a scan loses its box. */
    vxs_metadata_remove(metadata, VXS_DENSE_MIN);
    vxs_metadata_remove(metadata, VXS_DENSE_MAX);
    desc.metadata = metadata;
    vxs_grid *scaled = NULL;
    bool ok = succeeded(vxs_grid_transform(grid, &scaling, NULL, NULL, &scaled)) &&
              succeeded(vxs_grid_relabel(scaled, &desc, &inputs->grid));
    vxs_grid_release(scaled);
    vxs_metadata_release(metadata);
    return ok;
}

static bool take_contents(bench_inputs *inputs, const input_file *file, int32_t resolution)
{
    vxs_trimesh *trimesh = NULL;
    vxs_grid *grid = NULL;
    bool ok = file->has_trimesh
                  ? input_read_trimesh(file, inputs->device_mesh, &trimesh) &&
                        take_triangles(inputs, trimesh, resolution)
                  : (file->count || FAIL("the input has no grids")) &&
                        input_read(file, 0, inputs->device_mesh, &grid) && take_grid(inputs, grid);
    vxs_trimesh_release(trimesh);
    vxs_grid_release(grid);
    return ok;
}

bool load_input_file(bench_inputs *inputs, const char *path, int32_t resolution)
{
    input_file file;
    inputs->is_file = true;
    inputs->statistics.struct_size = sizeof inputs->statistics;
    bool ok = input_open(path, &file) && take_contents(inputs, &file, resolution) &&
              succeeded(vxs_grid_statistics(inputs->grid, &inputs->statistics)) &&
              find_probes(inputs);
    input_close(&file);
    double area = (double)inputs->statistics.active_voxels / (2 * SPHERE_BAND);
    inputs->radius = (int32_t)ceil(sqrt(area / (4 * M_PI)));
    return ok && (isfinite(inputs->statistics.mean[0]) ||
                  FAIL("the input has values that are not finite, so no result could be checked"));
}
