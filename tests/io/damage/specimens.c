#include "specimens.h"

#include <stdio.h>

const vxs_grid_desc specimen_types[] = {{.type = VXS_TYPE_FLOAT, .channels = 1},
                                        {.type = VXS_TYPE_FLOAT, .channels = 3},
                                        {.type = VXS_TYPE_DOUBLE, .channels = 1},
                                        {.type = VXS_TYPE_DOUBLE, .channels = 3},
                                        {.type = VXS_TYPE_HALF, .channels = 1},
                                        {.type = VXS_TYPE_INT32, .channels = 1},
                                        {.type = VXS_TYPE_INT32, .channels = 3},
                                        {.type = VXS_TYPE_INT64, .channels = 1},
                                        {.type = VXS_TYPE_BOOL, .channels = 1},
                                        {.type = VXS_TYPE_MASK, .channels = 1},
                                        {0}};

const vxs_transform specimen_transform = {.matrix = {{0, 0.5, 0, 1}, {-2, 0, 0, 2}, {0, 0, 1, 3}}};

specimens all_specimens(void)
{
    specimens list = {.device_mesh = test_cpu(1)};
    add_vdb_specimens(&list);
    add_nvdb_specimens(&list);
    add_dense_specimens(&list);
    add_trimesh_specimens(&list);
    add_scene_specimens(&list);
    return list;
}

specimen *add_specimen(specimens *list, const char *suffix)
{
    size_t number = 0;
    for (const specimen *each = list->first; each; each = each->next) {
        number++;
    }
    specimen *added = test_alloc(1, sizeof *added);
    snprintf(added->name, sizeof added->name, "%zu-%s", number, suffix);
    *(list->last ? &list->last->next : &list->first) = added;
    list->last = added;
    return added;
}

void append_bytes(specimen *to, const void *bytes, size_t size)
{
    unsigned char *longer = test_alloc(to->bytes.size + size, 1);
    if (to->bytes.size) {
        memcpy(longer, to->bytes.data, to->bytes.size);
    }
    memcpy(longer + to->bytes.size, bytes, size);
    to->bytes = (test_bytes){longer, to->bytes.size + size};
}

vxs_status write_specimen(const specimen *written, const char *path, vxs_bytes *bytes)
{
    const vxs_write_options *options = &written->options;
    if (written->trimesh) {
        path = written->rewritten_as ? written->rewritten_as : path;
        return bytes ? vxs_file_write_trimesh_memory(path, written->trimesh, options, bytes)
                     : vxs_file_write_trimesh(path, written->trimesh, options);
    }
    return bytes ? vxs_file_write_grids_memory(path, written->grid_count, written->grids, options,
                                               bytes)
                 : vxs_file_write_grids(path, written->grid_count, written->grids, options);
}

vxs_status read_specimen(const vxs_file *file, vxs_device_mesh *device_mesh, specimen *read)
{
    uint32_t holds = 0;
    vxs_status status = vxs_file_format_holds(read->name, &holds);
    read->options.struct_size = sizeof read->options;
    if (!(holds & VXS_HOLDS_GRIDS)) {
        return vxs_file_read_trimesh(file, device_mesh, NULL, &read->trimesh);
    }
    for (size_t i = 0; status == VXS_OK && i < vxs_file_grid_count(file); i++) {
        vxs_file_grid_info entry = {.struct_size = sizeof entry};
        if (!read->trimesh && vxs_file_describe_grid(file, i, &entry) == VXS_OK &&
            entry.is_points) {
            status = vxs_file_read_points(file, i, device_mesh, NULL, &read->trimesh);
            continue;
        }
        vxs_grid *grid = NULL;
        status = vxs_file_read_grid(file, i, device_mesh, NULL, &grid);
        if (i < TEST_COUNT(read->grids)) {
            read->grids[read->grid_count++] = grid;
        } else {
            vxs_grid_release(grid);
        }
    }
    return status;
}

void release_specimen(specimen *read)
{
    vxs_trimesh_release(read->trimesh);
    for (size_t i = 0; i < read->grid_count; i++) {
        vxs_grid_release(read->grids[i]);
    }
}

specimen copy_of_file(const specimen *source)
{
    specimen copy = *source;
    copy.trimesh = NULL;
    copy.grid_count = 0;
    return copy;
}

void fill_specimen(specimen *written)
{
    vxs_bytes bytes = {0};
    written->options.struct_size = sizeof written->options;
    CHECK_OK(write_specimen(written, written->name, &bytes));
    append_bytes(written, bytes.data, bytes.size);
    vxs_bytes_release(&bytes);
}

specimen *add_written(specimens *list, const char *suffix, vxs_grid *first, vxs_grid *second,
                      vxs_write_options options)
{
    specimen *added = add_specimen(list, suffix);
    added->grids[0] = first;
    added->grids[1] = second;
    added->grid_count = second ? 2 : 1;
    added->options = options;
    fill_specimen(added);
    return added;
}

vxs_grid *small_tree(vxs_device_mesh *device_mesh, vxs_grid_desc desc, bool has_leaves)
{
    vxs_metadata *metadata = test_make_metadata(NULL);
    CHECK_OK(vxs_metadata_set(metadata, &(vxs_metadata_entry){"author", "string", "me", 2}));
    CHECK_OK(vxs_metadata_set(metadata, &(vxs_metadata_entry){"odd", "unknown", "\0\1", 2}));
    desc.struct_size = sizeof desc;
    desc.metadata = metadata;
    test_model *model = test_model_create(&desc);
    test_random random = {1};
    const unsigned char *values = test_model_random_values(model, &random, 4);
    test_model_add_tile(model, (vxs_tile){{-4096, 0, 0}, 4096, 1}, values);
    if (has_leaves) {
        test_model_add_tile(model, (vxs_tile){{8, 0, 0}, 8, 1}, values);
        test_model_add_tile(model, (vxs_tile){{128, 0, 0}, 128, 0}, values + model->value_size);
    }
    /* Leaf n has n inactive values beside the background, which .vdb stores in different ways. */
    for (size_t leaf = 0; has_leaves && leaf < 3; leaf++) {
        for (size_t i = 0; i < (leaf ? 2 + leaf : 80); i++) {
            test_model_set(model, test_leaf_coord(vxs_coord_of(0, 0, 8 * (int32_t)leaf), 3 * i),
                           values + i % 4 * model->value_size, !leaf || i < 2);
        }
    }
    return test_model_grid(model, device_mesh);
}
