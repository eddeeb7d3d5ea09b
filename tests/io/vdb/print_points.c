/* Prints a file's point grids as Voxspan reads them, in the form of `reference print`. */
#include <voxspan/voxspan.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void require(vxs_status status)
{
    if (status != VXS_OK) {
        fprintf(stderr, "%s\n", vxs_last_error());
        exit(1);
    }
}

static void print_buffer(const vxs_trimesh *points, const vxs_trimesh_info *info,
                         vxs_trimesh_buffer buffer, const char *grid, const char *name)
{
    printf("%s/%s", grid, name);
    for (uint64_t i = 0; i < info->vertex_count; i++) {
        float values[3];
        require(vxs_trimesh_read(points, buffer, i, 1, values, VXS_MEMORY_HOST));
        for (int axis = 0; axis < (buffer == VXS_TRIMESH_RADII ? 1 : 3); axis++) {
            double value = (double)values[axis];
            printf("\t%.17g", buffer == VXS_TRIMESH_POSITIONS ? info->origin[axis] + value : value);
        }
    }
    putchar('\n');
}

static void print_element(const vxs_attribute *desc, const char *element)
{
    int64_t whole = 0;
    memcpy(&whole, element, vxs_type_info_of(desc->type)->size);
    if (desc->role == VXS_ROLE_STRING) {
        printf("\t%s", desc->strings[whole]);
    } else if (desc->type == VXS_TYPE_INT64) {
        printf("\t%" PRId64, whole);
    } else {
        printf("\t%.17g", vxs_type_to_double(desc->type, element));
    }
}

static void print_attribute(const vxs_trimesh *points, uint64_t count, size_t position,
                            const char *grid)
{
    vxs_attribute desc = {.struct_size = sizeof desc};
    require(vxs_trimesh_describe_attribute(points, position, &desc));
    const vxs_metadata_entry *own = vxs_metadata_find(desc.metadata, "vdb_group");
    printf("%s/%s%s", grid, desc.role == VXS_ROLE_GROUP ? "group " : "",
           own ? (const char *)own->value : desc.name);
    for (uint64_t i = 0; i < count; i++) {
        double values[VXS_MAX_ATTRIBUTE_CHANNELS];
        require(vxs_trimesh_read_attribute(points, position, i, 1, values, VXS_MEMORY_HOST));
        for (size_t channel = 0; channel < desc.channels; channel++) {
            print_element(&desc, (char *)values + channel * vxs_type_info_of(desc.type)->size);
        }
    }
    putchar('\n');
}

static void print_points(const vxs_trimesh *points, const char *grid)
{
    vxs_trimesh_info info = {.struct_size = sizeof info};
    require(vxs_trimesh_describe(points, &info));
    if (info.vertex_count) {
        print_buffer(points, &info, VXS_TRIMESH_POSITIONS, grid, "P");
    }
    if (info.has_normals) {
        print_buffer(points, &info, VXS_TRIMESH_NORMALS, grid, "N");
    }
    if (info.has_radii) {
        print_buffer(points, &info, VXS_TRIMESH_RADII, grid, "pscale");
    }
    for (size_t i = 0; i < vxs_trimesh_attribute_count(points); i++) {
        print_attribute(points, info.vertex_count, i, grid);
    }
}

int main(int count, char **words)
{
    const vxs_device_mesh_options options = {.struct_size = sizeof options,
                                             .backend = VXS_BACKEND_CPU};
    vxs_device_mesh *device_mesh = NULL;
    vxs_file *file = NULL;
    require(vxs_device_mesh_create(&options, &device_mesh));
    require(vxs_file_open(words[count - 1], &file));
    for (size_t i = 0; i < vxs_file_grid_count(file); i++) {
        vxs_file_grid_info grid = {.struct_size = sizeof grid};
        vxs_trimesh *points = NULL;
        require(vxs_file_describe_grid(file, i, &grid));
        if (grid.is_points) {
            require(vxs_file_read_points(file, i, device_mesh, NULL, &points));
            print_points(points, grid.name);
        }
        vxs_trimesh_release(points);
    }
    vxs_file_release(file);
    vxs_device_mesh_release(device_mesh);
    return 0;
}
