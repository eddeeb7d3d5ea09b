/* What the host decides and writes: the type, the header, the root's own fields and a long name. */
#include "base/boxes.h"
#include "base/transform.h"
#include "io/nvdb/export.h"

#include <float.h>

/* The type that holds the grid's values without loss, or 0. */
static uint32_t choose_type(const vxs_grid_desc *desc, vxs_quantize quantize)
{
    static const struct {
        vxs_type element;
        uint32_t by_channels[5];
    } choices[] = {
        {VXS_TYPE_FLOAT, {0, VXSI_NVDB_FLOAT, 0, VXSI_NVDB_VEC3F, VXSI_NVDB_VEC4F}},
        {VXS_TYPE_HALF, {0, VXSI_NVDB_FLOAT, 0, VXSI_NVDB_VEC3F, VXSI_NVDB_VEC4F}},
        {VXS_TYPE_DOUBLE, {0, VXSI_NVDB_DOUBLE, 0, VXSI_NVDB_VEC3D, VXSI_NVDB_VEC4D}},
        {VXS_TYPE_INT32, {0, VXSI_NVDB_INT32, 0, VXSI_NVDB_VEC3D, VXSI_NVDB_VEC4D}},
        {VXS_TYPE_INT64, {0, VXSI_NVDB_INT64}},
        {VXS_TYPE_BOOL, {0, VXSI_NVDB_BOOL}},
        {VXS_TYPE_MASK, {0, VXSI_NVDB_MASK}},
    };
    static const uint32_t floats[] = {[VXS_QUANTIZE_NONE] = VXSI_NVDB_FLOAT,
                                      [VXS_QUANTIZE_4] = VXSI_NVDB_FP4,
                                      [VXS_QUANTIZE_8] = VXSI_NVDB_FP8,
                                      [VXS_QUANTIZE_16] = VXSI_NVDB_FP16,
                                      [VXS_QUANTIZE_AUTO] = VXSI_NVDB_FPN};
    if (desc->type == VXS_TYPE_FLOAT && desc->channels == 1) {
        return floats[quantize];
    }
    for (size_t i = 0; i < VXSI_COUNT_OF(choices); i++) {
        if (choices[i].element == desc->type &&
            desc->channels < VXSI_COUNT_OF(choices->by_channels)) {
            return choices[i].by_channels[desc->channels];
        }
    }
    return 0;
}

/* NanoVDB's validator refuses the other pairs of a class and a type. */
static vxs_grid_class stored_class(const vxsi_nvdb_type *type, vxs_grid_class grid_class)
{
    bool is_real = type->element == VXS_TYPE_FLOAT || type->element == VXS_TYPE_DOUBLE;
    bool wants_vector = grid_class == VXS_CLASS_STAGGERED;
    return is_real && wants_vector == (type->channels > 1) ? grid_class : VXS_CLASS_UNKNOWN;
}

vxs_status vxsi_nvdb_export_describe(vxsi_nvdb_export *job)
{
    const vxs_grid_desc *desc = job->grid->desc;
    job->type = vxsi_nvdb_type_of(choose_type(desc, job->options->quantize));
    if (!job->type->stored_size) {
        return VXSI_FAIL(
            VXS_ERROR_UNSUPPORTED,
            ".nvdb has no type for %u channel%s of this kind; it holds single numbers, "
            "and vectors of 3 or 4 halves, floats, doubles or int32s",
            desc->channels, desc->channels == 1 ? "" : "s");
    }
    if (desc->transform->kind == VXS_TRANSFORM_FRUSTUM) {
        return VXSI_FAIL(VXS_ERROR_UNSUPPORTED, ".nvdb cannot hold a frustum transform; .vdb can");
    }
    if (strlen(desc->name) > VXSI_NVDB_LONGEST_NAME) {
        return VXSI_FAIL(VXS_ERROR_RANGE, "the name is longer than %d bytes",
                         VXSI_NVDB_LONGEST_NAME);
    }
    job->grid_class = stored_class(job->type, desc->grid_class);
    job->layout = vxsi_nvdb_tree_layout_of(job->type);
    return VXS_OK;
}

static vxsi_nvdb_map map_of(const vxs_transform *transform)
{
    vxsi_nvdb_map map = {.float_taper = 1, .taper = 1};
    double inverse[3][4];
    vxsi_transform_invert(transform, inverse);
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 3; column++) {
            map.matrix[row][column] = transform->matrix[row][column];
            map.inverse[row][column] = inverse[row][column];
            map.float_matrix[row][column] = (float)map.matrix[row][column];
            map.float_inverse[row][column] = (float)inverse[row][column];
        }
        map.translation[row] = transform->matrix[row][3];
        map.float_translation[row] = (float)map.translation[row];
    }
    return map;
}

/* In NanoVDB's world box, voxel i reaches from i to i + 1. */
static void find_world_box(const vxs_transform *transform, const vxsi_nvdb_stats *all,
                           double box[2][3])
{
    for (int axis = 0; axis < 3; axis++) {
        box[0][axis] = DBL_MAX;
        box[1][axis] = -DBL_MAX;
    }
    for (int corner = 0; all->count && corner < 8; corner++) {
        double index[3] = {corner & 4 ? all->box.max.x + 1.0 : all->box.min.x,
                           corner & 2 ? all->box.max.y + 1.0 : all->box.min.y,
                           corner & 1 ? all->box.max.z + 1.0 : all->box.min.z};
        double world[3];
        vxs_transform_to_world(transform, index, world);
        for (int axis = 0; axis < 3; axis++) {
            box[0][axis] = fmin(box[0][axis], world[axis]);
            box[1][axis] = fmax(box[1][axis], world[axis]);
        }
    }
}

uint64_t vxsi_nvdb_long_name_bytes(const char *name)
{
    size_t size = strlen(name) + 1;
    return size > VXSI_NVDB_NAME_BYTES
               ? sizeof(vxsi_nvdb_blind) + vxsi_round_up(size, VXSI_NVDB_ALIGNMENT)
               : 0;
}

static vxs_status write_name(vxsi_nvdb_export *job)
{
    vxsi_nvdb_header *header = &job->header;
    const char *name = job->grid->desc->name;
    size_t size = strlen(name) + 1;
    uint64_t room = vxsi_nvdb_long_name_bytes(name);
    memcpy(header->name, name, VXSI_MIN(size, sizeof header->name - 1));
    if (!room) {
        return VXS_OK;
    }
    vxsi_nvdb_blind blind = {sizeof blind, size, 1, .data_class = VXSI_NVDB_BLIND_NAME};
    header->flags |= VXSI_NVDB_HAS_LONG_NAME;
    header->blind_offset = job->size - room;
    header->blind_count = 1;
    VXSI_TRY(VXSI_NEW(job->tail, room));
    memcpy(job->tail, &blind, sizeof blind);
    memcpy(job->tail + sizeof blind, name, size);
    return VXS_OK;
}

/* Offsets are set for absent levels too: newer libraries end the checksum at the upper nodes'. */
static vxsi_nvdb_tree tree_of(const vxsi_nvdb_export *job)
{
    vxsi_nvdb_tree tree = {.active_voxels = job->all.count};
    for (int level = 0; level <= VXSI_LEVELS; level++) {
        tree.offsets[VXSI_NVDB_ROOT - level] =
            job->offsets[level] - offsetof(vxsi_nvdb_header, tree);
    }
    for (int level = 0; level < VXSI_LEVELS; level++) {
        tree.node_counts[VXSI_LEVEL_LOWER - level] = job->grid->topology->child_counts[level];
        tree.active_tiles[VXSI_LEVEL_LOWER - level] = (uint32_t)job->totals[level];
    }
    return tree;
}

/* No checksum of the nodes suits both 32.4 and later versions, so only the head has one. */
static vxsi_nvdb_header header_of(const vxsi_nvdb_export *job)
{
    const vxs_transform *transform = job->grid->desc->transform;
    vxsi_nvdb_header header = {.magic = VXSI_NVDB_MAGIC(0),
                               .tail_crc = VXSI_NVDB_NO_CRC,
                               .version = VXSI_NVDB_WRITTEN_VERSION,
                               .flags = VXSI_NVDB_BREADTH_FIRST,
                               .grid_count = 1,
                               .size = job->size,
                               .map = map_of(transform),
                               .grid_class = job->grid_class,
                               .type = job->type->code,
                               .tree = tree_of(job)};
    header.flags |= job->all.count ? VXSI_NVDB_HAS_BOXES : 0;
    header.flags |= job->layout.moment_size > 1 ? VXSI_NVDB_HAS_STATISTICS : 0;
    find_world_box(transform, &job->all, header.world_box);
    vxs_transform_voxel_size(transform, header.voxel_size);
    return header;
}

static void fill_root(vxsi_nvdb_export *job, uint8_t *root)
{
    const vxs_grid_desc *desc = job->grid->desc;
    vxsi_nvdb_elements elements = {{NULL}, desc->type, desc->element_size, desc->channels};
    for (size_t c = 0; c < desc->channels; c++) {
        elements.channels[c] = (const uint8_t *)desc->background + c * desc->element_size;
    }
    vxsi_nvdb_value background = vxsi_nvdb_value_at(&elements, 0);
    vxsi_nvdb_stats *all = &job->all;
    if (!all->count) {
        all->box = VXSI_EMPTY_BOX;
        all->min = all->max = background;
    }
    memcpy(root, &(vxsi_nvdb_root){all->box, job->grid->topology->key_count},
           sizeof(vxsi_nvdb_root));
    vxsi_nvdb_store_value(root + job->layout.background, job->layout.value_size, background);
    vxsi_nvdb_stats_store(all, &job->layout, &job->layout.nodes[VXSI_LEVEL_ROOT], root);
}

vxs_status vxsi_nvdb_export_header(vxsi_nvdb_export *job)
{
    uint8_t *head = job->head;
    fill_root(job, head + sizeof job->header);
    job->header = header_of(job);
    VXSI_TRY(write_name(job));
    memcpy(head, &job->header, sizeof job->header);
    job->header.head_crc = vxsi_nvdb_crc(head + VXSI_NVDB_CHECKED_FROM,
                                         job->offsets[VXSI_LEVEL_UPPER] - VXSI_NVDB_CHECKED_FROM);
    memcpy(head, &job->header, VXSI_NVDB_CHECKED_FROM);
    return VXS_OK;
}
