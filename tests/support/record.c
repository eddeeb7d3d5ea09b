/* Every bit of a grid, one part at a time, so that a failure names the part. */
#include "test.h"

#define RECORD(what, bytes, size) test_record_bytes_at(file, line, what, bytes, size)
#define RECORD_FIELD(field) RECORD(#field, &(field), sizeof(field))

static void record_description(const char *file, int line, const vxs_grid_desc *desc)
{
    RECORD("name", desc->name, strlen(desc->name));
    RECORD_FIELD(desc->grid_class);
    RECORD_FIELD(desc->type);
    RECORD_FIELD(desc->channels);
    RECORD_FIELD(desc->element_size);
    RECORD_FIELD(desc->half_storage);
    RECORD_FIELD(desc->transform->kind);
    RECORD_FIELD(desc->transform->matrix);
    RECORD_FIELD(desc->transform->frustum);
    for (size_t i = 0; i < vxs_metadata_count(desc->metadata); i++) {
        const vxs_metadata_entry *entry = vxs_metadata_at(desc->metadata, i);
        RECORD("a metadata name", entry->name, strlen(entry->name));
        RECORD("a metadata type", entry->type, strlen(entry->type));
        RECORD("a metadata value", entry->value, entry->size);
    }
}

static void record_statistics(const char *file, int line, const vxs_grid *grid, size_t channels)
{
    vxs_statistics statistics = test_grid_statistics(grid);
    RECORD_FIELD(statistics.active_voxels);
    RECORD_FIELD(statistics.active_tiles);
    RECORD_FIELD(statistics.leaves);
    RECORD_FIELD(statistics.bbox);
    RECORD("minima", statistics.min, channels * sizeof(double));
    RECORD("maxima", statistics.max, channels * sizeof(double));
    RECORD("means", statistics.mean, channels * sizeof(double));
}

void test_record_grid_at(const char *file, int line, const vxs_grid *grid)
{
    test_check_status_at(file, line, "vxs_grid_validate", vxs_grid_validate(grid), VXS_OK, "");
    const test_model *model = test_model_read(grid);
    record_description(file, line, &model->desc);
    RECORD("background", model->desc.background, model->value_size);
    RECORD("leaf origins", model->origins, model->leaf_count * sizeof(vxs_coord));
    RECORD("leaf masks", model->masks, model->leaf_count * sizeof(vxs_mask));
    RECORD("leaf values", model->values, model->leaf_count * VXS_LEAF_VOXELS * model->value_size);
    RECORD("tiles", model->tiles, model->tile_count * sizeof(vxs_tile));
    RECORD("tile values", model->tile_values, model->tile_count * model->value_size);
    record_statistics(file, line, grid, model->desc.channels);
}
