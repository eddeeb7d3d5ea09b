/* From a soup's columns to a trimesh's attributes. */
#include "io/trimesh/columns.h"

#include "geometry/color.h"
#include "io/intake.h"

vxs_status vxsi_soup_add_column(vxsi_soup *soup, const vxs_attribute *desc)
{
    size_t capacity = soup->column_count;
    VXSI_TRY(vxsi_reserve(&soup->columns, &capacity, capacity + 1, sizeof *soup->columns));
    vxsi_column column = {0};
    VXSI_TRY(vxsi_attribute_create(desc, &column.attribute));
    column.vertex_bytes = vxsi_attribute_bytes(&column.attribute->desc);
    soup->columns[soup->column_count++] = column;
    return VXS_OK;
}

vxs_status vxsi_soup_allocate_columns(vxsi_soup *soup)
{
    for (size_t i = 0; i < soup->column_count; i++) {
        vxsi_column *column = &soup->columns[i];
        VXSI_TRY(VXSI_SOUP_NEW(soup, column->values, soup->total.vertices * column->vertex_bytes));
    }
    return VXS_OK;
}

void vxsi_soup_free_columns(vxsi_soup *soup)
{
    for (size_t i = 0; i < soup->column_count; i++) {
        vxsi_attribute_release(soup->columns[i].attribute);
        free(soup->columns[i].values);
    }
    free(soup->columns);
}

typedef struct placing {
    const vxsi_soup *soup;
    const vxsi_column *column;
    double white; /* the greatest level */
} placing;

/* Levels run to 1, unless they are all whole numbers and some are larger. */
static double find_white(const float *levels, uint64_t count)
{
    float most = 0;
    for (uint64_t i = 0; i < count; i++) {
        if (isfinite(levels[i]) && levels[i] != truncf(levels[i])) {
            return 1;
        }
        most = isfinite(levels[i]) ? VXSI_MAX(most, levels[i]) : most;
    }
    return most <= 1 ? 1 : most <= UINT8_MAX ? UINT8_MAX : UINT16_MAX;
}

static void light_levels(const placing *self, float *values, uint64_t count)
{
    uint32_t channels = self->column->attribute->desc.channels;
    for (uint64_t i = 0; i < count; i++) {
        for (uint32_t c = 0; c < channels; c++, values++) {
            double level = isfinite(*values) ? *values / self->white : 1;
            *values = (float)(c == VXSI_ALPHA ? level : vxsi_light_of_level(level));
        }
    }
}

static vxs_status fill_values(void *context, uint64_t first, uint64_t count, void *const *runs)
{
    const placing *self = context;
    vxsi_soup_gather(self->soup, self->column->values, self->column->vertex_bytes, first, count,
                     runs[0]);
    if (self->column->holds_levels) {
        light_levels(self, runs[0], count);
    }
    return VXS_OK;
}

static vxs_status create_array(const vxsi_soup *soup, const vxsi_column *column)
{
    VXSI_ENTER(soup->device_mesh);
    VXSI_TRY(vxsi_array_create(soup->device_mesh,
                               soup->trimesh->buffers[VXS_TRIMESH_POSITIONS]->shares,
                               column->vertex_bytes, &column->attribute->values));
    return vxsi_trimesh_share_attribute(soup->trimesh, column->attribute);
}

static vxs_status place_column(vxsi_soup *soup, vxsi_column *column)
{
    VXSI_TRY(create_array(soup, column));
    if (!vxsi_vertex_count(soup->trimesh)) {
        return VXS_OK;
    }
    uint64_t levels =
        column->holds_levels * soup->total.vertices * column->attribute->desc.channels;
    placing self = {soup, column, find_white((const void *)column->values, levels)};
    vxsi_soup_begin_phase(soup, 1);
    VXSI_TRY(
        vxsi_fill_arrays(&(vxsi_filling){.arrays = {column->attribute->values},
                                         .array_count = 1,
                                         .piece_elements = VXSI_PIECE_BYTES / column->vertex_bytes,
                                         .fill = fill_values,
                                         .context = &self,
                                         .progress = &soup->progress}));
    free(column->values);
    column->values = NULL;
    return vxsi_soup_claim(soup, -(int64_t)(soup->total.vertices * column->vertex_bytes));
}

vxs_status vxsi_soup_place_columns(vxsi_soup *soup)
{
    for (size_t i = 0; i < soup->column_count; i++) {
        vxsi_column *column = &soup->columns[i];
        if (column->fault) {
            VXSI_SOUP_WARN(soup, "the attribute %s is left out: %s",
                           vxsi_quote(column->attribute->desc.name).text, column->fault);
        } else {
            VXSI_TRY(place_column(soup, column));
        }
    }
    return VXS_OK;
}
