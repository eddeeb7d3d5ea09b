/* Reading and writing each format: trees hold the sphere, arrays the scan, and the rest the
 * sphere's mesh or its vertices. */
#include "bench.h"

#include "../common/allocate.h"
#include "../common/console.h"
#include "../trimeshes/summary.h"

#include <math.h>
#include <string.h>
#include <voxspan/surface.h>

static vxs_write_options write_options(const bench_file *file)
{
    return (vxs_write_options){
        .struct_size = sizeof(vxs_write_options), .codec = file->codec, .encoding = file->encoding};
}

bool is_built_in(const bench_case *chosen)
{
    vxs_write_options options = write_options(&chosen->file);
    return !chosen->file.name || vxs_file_check_output(chosen->file.name, &options) == VXS_OK;
}

static bool keep_vertices(trial *self)
{
    vxs_trimesh *mesh = self->input_trimesh;
    uint64_t count = describe_trimesh(mesh).vertex_count;
    float *positions = allocate(3 * count, sizeof *positions);
    const vxs_trimesh_data data = {
        .struct_size = sizeof data, .vertex_count = count, .positions = positions};
    self->input_trimesh = NULL;
    bool ok = succeeded(vxs_trimesh_read(mesh, VXS_TRIMESH_POSITIONS, 0, count, positions,
                                         VXS_MEMORY_HOST)) &&
              succeeded(vxs_trimesh_create(self->inputs->device_mesh, &data, &self->input_trimesh));
    free(positions);
    vxs_trimesh_release(mesh);
    return ok;
}

static bool prepare_write(trial *self)
{
    const vxs_meshing_options options = {.struct_size = sizeof options};
    uint32_t holds = 0;
    if (!succeeded(vxs_file_format_holds(self->file->name, &holds)) ||
        !make_trial_folder(self, self->file->name)) {
        return false;
    }
    holds = self->file->as_points ? VXS_HOLDS_POINTS : holds;
    if (holds & VXS_HOLDS_GRIDS) {
        return true;
    }
    bool ok = succeeded(vxs_grid_to_trimesh(self->input, &options, &self->input_trimesh)) &&
              (holds & VXS_HOLDS_TRIANGLES || keep_vertices(self));
    self->triangles = ok ? describe_trimesh(self->input_trimesh).triangle_count : 0;
    return ok;
}

static vxs_status run_write(trial *self)
{
    vxs_write_options options = write_options(self->file);
    /* What a format cannot hold is no news here. */
    transcript warnings = {0};
    console_hold(&warnings);
    vxs_status status = self->input_trimesh
                            ? vxs_file_write_trimesh(self->path, self->input_trimesh, &options)
                            : vxs_file_write_grids(self->path, 1, &self->input, &options);
    console_hold(NULL);
    transcript_discard(&warnings);
    return status;
}

static bool prepare_read(trial *self)
{
    return prepare_write(self) && succeeded(run_write(self));
}

static vxs_status run_read(trial *self)
{
    vxs_device_mesh *device_mesh = self->inputs->device_mesh;
    uint64_t side = (uint64_t)self->inputs->side;
    const vxs_read_options raw = {
        .struct_size = sizeof raw, .size = (const uint64_t[]){side, side, side}, .type = "float"};
    const vxs_read_options *options = strstr(self->file->name, ".raw") ? &raw : NULL;
    vxs_file *file = NULL;
    vxs_status status = vxs_file_open(self->path, &file);
    if (status == VXS_OK) {
        status = self->input_trimesh
                     ? vxs_file_read_trimesh(file, device_mesh, NULL, &self->result_trimesh)
                     : vxs_file_read_grid(file, 0, device_mesh, options, &self->result);
    }
    vxs_file_release(file);
    return status;
}

bool check_read(trial *self)
{
    vxs_difference difference = {.struct_size = sizeof difference};
    return succeeded(vxs_grid_compare(self->input, self->result, &difference)) &&
           ((!difference.states && difference.same_bits) ||
            FAIL("wrong result: the grid that was read is not the one that was written"));
}

static bool is_near(double found, double expected)
{
    return fabs(found - expected) <= 1e-6 * fabs(expected);
}

static bool check_trimesh(const trial *self)
{
    vxs_trimesh_info written = describe_trimesh(self->input_trimesh);
    vxs_trimesh_info read = describe_trimesh(self->result_trimesh);
    vxs_trimesh_measures before, after;
    if (!measure_trimesh(self->input_trimesh, &before) ||
        !measure_trimesh(self->result_trimesh, &after)) {
        return false;
    }
    bool same = read.triangle_count == written.triangle_count &&
                read.vertex_count == written.vertex_count && is_near(after.area, before.area) &&
                is_near(after.volume, before.volume);
    for (int axis = 0; axis < 3; axis++) {
        same &= is_near(after.max[axis] - after.min[axis], before.max[axis] - before.min[axis]);
    }
    return same || FAIL("wrong result: what was read is not what was written");
}

static bool check_file(trial *self)
{
    return self->input_trimesh ? check_trimesh(self) : check_read(self);
}

static bool check_write(trial *self)
{
    return succeeded(run_read(self)) && check_file(self);
}

#define BOTH_WAYS(suffix, what, size, ...)                                                         \
    {"read" suffix, "open and decode " what, prepare_read,         run_read, check_file,           \
     ON_##size,     .unit = UNIT_READS,      .file = {__VA_ARGS__}},                               \
    {                                                                                              \
        "write" suffix, "encode, write and flush it", prepare_write, run_write, check_write,       \
            ON_##size, .unit = UNIT_WRITES, .file = {                                              \
                __VA_ARGS__                                                                        \
            }                                                                                      \
    }

#define ON_TREE .needs = NEEDS_GRID, .gpu_radius = 512
#define ON_ARRAY .gpu_side = 512
#define ON_PACKED_ARRAY .gpu_side = 256
#define ON_MESH .gpu_radius = 300

const bench_case file_cases[] = {
    BOTH_WAYS("", "a blosc .vdb file", TREE, .name = "a.vdb"),
    BOTH_WAYS("-vdb-zip", "a zip .vdb file", TREE, "a.vdb", .codec = VXS_CODEC_ZIP),
    BOTH_WAYS("-nvdb", "an .nvdb file", TREE, .name = "a.nvdb"),
    BOTH_WAYS("-nvdb-zip", "a zip .nvdb file", TREE, "a.nvdb", .codec = VXS_CODEC_ZIP),
    BOTH_WAYS("-npy", "an .npy file", ARRAY, .name = "a.npy"),
    BOTH_WAYS("-nii", "a NIfTI file", ARRAY, .name = "a.nii"),
    BOTH_WAYS("-nii-gz", "a gzip NIfTI file", PACKED_ARRAY, .name = "a.nii.gz"),
    BOTH_WAYS("-nrrd", "a raw NRRD file", ARRAY, "a.nrrd", .codec = VXS_CODEC_NONE),
    BOTH_WAYS("-mha", "a MetaImage file", ARRAY, .name = "a.mha"),
    BOTH_WAYS("-mrc", "an MRC file", ARRAY, .name = "a.mrc"),
    BOTH_WAYS("-tif", "a TIFF stack", ARRAY, .name = "a.tif"),
    BOTH_WAYS("-tif-zip", "a zip TIFF stack", PACKED_ARRAY, "a.tif", .codec = VXS_CODEC_ZIP),
    BOTH_WAYS("-vol", "a .vol file", ARRAY, .name = "a.vol"),
    BOTH_WAYS("-raw", "a .raw file", ARRAY, .name = "a.raw"),
    BOTH_WAYS("-stl", "a binary STL file", MESH, .name = "a.stl"),
    BOTH_WAYS("-stl-text", "a text STL file", MESH, "a.stl", .encoding = VXS_ENCODING_TEXT),
    BOTH_WAYS("-ply", "a binary PLY file", MESH, .name = "a.ply"),
    BOTH_WAYS("-ply-text", "a text PLY file", MESH, "a.ply", .encoding = VXS_ENCODING_TEXT),
    BOTH_WAYS("-obj", "an OBJ file", MESH, .name = "a.obj"),
    BOTH_WAYS("-off", "an OFF file", MESH, .name = "a.off"),
    BOTH_WAYS("-3mf", "a 3MF file", MESH, .name = "a.3mf"),
    BOTH_WAYS("-glb", "a binary glTF file", MESH, .name = "a.glb"),
    BOTH_WAYS("-gltf", "a glTF file with a data URI", MESH, .name = "a.gltf"),
    BOTH_WAYS("-xyz", "an XYZ file", MESH, .name = "a.xyz"),
    BOTH_WAYS("-vdb-points", "a .vdb point grid", MESH, "a.vdb", .as_points = true),
    {0},
};
