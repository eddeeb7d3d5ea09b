/* Kernels that find the share of each cell that a closed mesh encloses; see masks.c. */
#ifndef VXSI_OPS_LAYERS_MASKS_KERNELS_H
#define VXSI_OPS_LAYERS_MASKS_KERNELS_H

#include "kernel/atomic.h"
#include "kernel/team.h"
#include "ops/layers/facet.h"
#include "ops/layers/polygon.h"

/* Coverage is in fixed point. One word sums the changes at two pixels, the first in its low half.
 */
enum { VXSI_COVERAGE_BITS = 29, VXSI_GROUP_WORDS = VXSI_GROUP_PIXELS / 2 };

typedef struct vxsi_cover_args {
    const vxsi_layer_facet *facets;
    vxsi_raster raster;
    uint64_t first_row, row_count; /* this device's, among the batch's */
    uint32_t first_layer;
    uint32_t way_bits; /* 2^this items share a facet, and take its rows in turn */
    uint64_t *marks;
    const uint64_t *ranks; /* for each word of marks, those before it */
    uint64_t *changes;     /* for each marked group */
} vxsi_cover_args;

/* A facet in cells, counted from the first that it touches so that floats are precise enough. */
typedef struct vxsi_placed_facet {
    vxsi_polygon triangle;
    vxsi_cell_run cells[3];
} vxsi_placed_facet;

VXSI_FN void vxsi_place_facet(const vxsi_raster *raster, const vxsi_layer_facet *facet,
                              vxsi_placed_facet *placed)
{
    placed->triangle.count = 3;
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        placed->cells[axis] = vxsi_cells_touched(raster, facet, axis);
        VXSI_UNROLL
        for (int i = 0; i < 3; i++) {
            double at = vxsi_in_cells(raster, facet->corners[i], axis);
            placed->triangle.corners[i].at[axis] =
                (float)(vxsi_within_side(raster, at, axis) - placed->cells[axis].first);
            placed->triangle.corners[i].at[3] = 0;
        }
    }
}

/* Those of the facet's cells along an axis that a part of it touches. */
VXSI_FN vxsi_cell_run vxsi_part_cells(const vxsi_placed_facet *facet, const vxsi_polygon *part,
                                      int axis)
{
    vxsi_cell_run cells = facet->cells[axis];
    vxsi_float_span span = vxsi_polygon_span(part, axis);
    float last = (float)(cells.end - cells.first - 1);
    return vxsi_cell_run_of(cells.first + (uint32_t)vxsi_min(vxsi_max(span.least, 0), last),
                            cells.first + (uint32_t)vxsi_min(vxsi_max(span.most, 0), last) + 1);
}

/* The pixel after the last one changes too. */
VXSI_FN void vxsi_mark_columns(const vxsi_cover_args *args, uint64_t row, vxsi_cell_run columns)
{
    uint32_t last = columns.end < args->raster.size[0] ? columns.end : columns.end - 1;
    for (uint32_t group = columns.first / VXSI_GROUP_PIXELS; group <= last / VXSI_GROUP_PIXELS;
         group++) {
        vxsi_set_bits(args->marks + row * args->raster.row_words + group / 64,
                      (uint64_t)1 << group % 64);
    }
}

/* The groups that a polygon marked are next to each other, so it looks up only the first. */
VXSI_FN uint64_t *vxsi_changes_at(const vxsi_cover_args *args, uint64_t row, uint32_t column)
{
    uint32_t group = column / VXSI_GROUP_PIXELS;
    uint64_t word = row * args->raster.row_words + group / 64;
    uint64_t before = args->marks[word] & (((uint64_t)1 << group % 64) - 1);
    return args->changes + (args->ranks[word] + vxsi_popcount(before)) * VXSI_GROUP_WORDS +
           column % VXSI_GROUP_PIXELS / 2;
}

VXSI_FN int64_t vxsi_fixed_coverage(float share)
{
    return (int64_t)rintf(share * (float)(1 << VXSI_COVERAGE_BITS));
}

/* Adds changes to pixels in a row, one after another, with an atomic for each pair. */
typedef struct vxsi_row_pen {
    uint64_t *word, pending;
    uint32_t column;
    int64_t coverage;
} vxsi_row_pen;

VXSI_FN void vxsi_pen_lift(vxsi_row_pen *pen)
{
    if (pen->pending) {
        vxsi_atomic_add(pen->word, pen->pending);
    }
    pen->pending = 0;
}

VXSI_FN void vxsi_pen_cover(vxsi_row_pen *pen, float share)
{
    int64_t coverage = vxsi_fixed_coverage(share);
    pen->pending += (uint64_t)(coverage - pen->coverage) << pen->column % 2 * 32;
    pen->coverage = coverage;
    if (pen->column++ % 2) {
        vxsi_pen_lift(pen);
        pen->word++;
    }
}

VXSI_FN void vxsi_add_changes(const vxsi_cover_args *args, const vxsi_placed_facet *facet,
                              const vxsi_polygon *part, uint64_t row, vxsi_cell_run columns)
{
    vxsi_row_pen pen = {vxsi_changes_at(args, row, columns.first), 0, columns.first, 0};
    uint32_t base = facet->cells[0].first;
    float before = 0, area = 0;
    for (uint32_t plane = columns.first + 1; plane < columns.end; plane++) {
        float volume = vxsi_swept_volume(part, (float)(plane - base));
        vxsi_pen_cover(&pen, volume - before);
        before = volume;
    }
    vxsi_pen_cover(&pen,
                   vxsi_fully_swept_volume(part, (float)(columns.end - base), &area) - before);
    if (columns.end < args->raster.size[0]) {
        vxsi_pen_cover(&pen, area);
    }
    vxsi_pen_lift(&pen);
}

/* The part of a polygon in one of the facet's layers or rows. */
VXSI_FN const vxsi_polygon *vxsi_part_in(const vxsi_placed_facet *facet, const vxsi_polygon *whole,
                                         int axis, uint32_t cell, vxsi_polygon *room)
{
    vxsi_cell_run cells = facet->cells[axis];
    if (cells.end - cells.first == 1) {
        return whole;
    }
    vxsi_clip_to_slab(whole, axis, (float)(cell - cells.first), room);
    return room;
}

/* A facet of few columns marks its whole box, which is quicker than clipping it. */
VXSI_FN void vxsi_cover_layer(const vxsi_cover_args *args, const vxsi_placed_facet *facet,
                              uint32_t layer, uint32_t way, bool marks)
{
    vxsi_polygon layer_room, row_room;
    bool is_box = marks && facet->cells[0].end - facet->cells[0].first <= 2 * VXSI_GROUP_PIXELS;
    const vxsi_polygon *slab =
        is_box ? &facet->triangle : vxsi_part_in(facet, &facet->triangle, 2, layer, &layer_room);
    if (slab->count < 3) {
        return;
    }
    vxsi_cell_run rows = is_box ? facet->cells[1] : vxsi_part_cells(facet, slab, 1);
    uint64_t top = (uint64_t)(layer - args->first_layer) * args->raster.size[1] - args->first_row;
    for (uint32_t y = rows.first + way; y < rows.end; y += 1U << args->way_bits) {
        if (top + y >= args->row_count) {
            continue;
        }
        const vxsi_polygon *part = is_box ? slab : vxsi_part_in(facet, slab, 1, y, &row_room);
        vxsi_cell_run columns = is_box ? facet->cells[0] : vxsi_part_cells(facet, part, 0);
        if (part->count >= 3 && marks) {
            vxsi_mark_columns(args, top + y, columns);
        } else if (part->count >= 3) {
            vxsi_add_changes(args, facet, part, top + y, columns);
        }
    }
}

VXSI_FN void vxsi_cover(const vxsi_cover_args *args, uint64_t item, bool marks)
{
    uint32_t height = args->raster.size[1], first = (uint32_t)args->first_row;
    uint32_t end = first + (uint32_t)args->row_count;
    vxsi_cell_run own = vxsi_cell_run_of(args->first_layer + first / height,
                                         args->first_layer + (end + height - 1) / height);
    vxsi_placed_facet facet;
    vxsi_place_facet(&args->raster, args->facets + (item >> args->way_bits), &facet);
    own = vxsi_overlap(own, facet.cells[2]);
    for (uint32_t layer = own.first; layer < own.end; layer++) {
        vxsi_cover_layer(args, &facet, layer, (uint32_t)item & ((1U << args->way_bits) - 1), marks);
    }
}

VXSI_ITEM_KERNEL(mark_groups, const vxsi_cover_args *args, uint64_t item)
{
    vxsi_cover(args, item, true);
}

VXSI_ITEM_KERNEL(add_coverage, const vxsi_cover_args *args, uint64_t item)
{
    vxsi_cover(args, item, false);
}

typedef struct vxsi_count_marks_args {
    const uint64_t *marks;
    uint64_t *counts;
} vxsi_count_marks_args;

VXSI_ITEM_KERNEL(count_marks, const vxsi_count_marks_args *args, uint64_t word)
{
    args->counts[word] = vxsi_popcount(args->marks[word]);
}

typedef struct vxsi_sum_rows_args {
    const uint64_t *marks, *ranks, *changes;
    uint64_t row_words;
    uint64_t *greys; /* a byte for each pixel of a marked group */
} vxsi_sum_rows_args;

/* The running sum over a group's pixels. */
VXSI_FN void vxsi_sum_group(const uint64_t *changes, int64_t sums[VXSI_GROUP_PIXELS])
{
    int64_t sum = 0;
    VXSI_UNROLL
    for (int i = 0; i < VXSI_GROUP_WORDS; i++) {
        int64_t low = (int32_t)(uint32_t)changes[i];
        sums[2 * i] = sum += low;
        sums[2 * i + 1] = sum += (int32_t)(uint32_t)((changes[i] - (uint64_t)low) >> 32);
    }
}

VXSI_FN uint64_t vxsi_group_greys(int64_t before, const int64_t sums[VXSI_GROUP_PIXELS])
{
    const int64_t full = 1 << VXSI_COVERAGE_BITS;
    uint64_t greys = 0;
    VXSI_UNROLL
    for (int i = 0; i < VXSI_GROUP_PIXELS; i++) {
        int64_t coverage = before + sums[i];
        coverage = coverage < 0 ? 0 : coverage > full ? full : coverage;
        greys |= (uint64_t)(255 * coverage + full / 2) >> VXSI_COVERAGE_BITS << 8 * i;
    }
    return greys;
}

VXSI_TEAM_KERNEL(sum_rows, const vxsi_sum_rows_args *args, uint64_t row)
{
    uint64_t last_word = (row + 1) * args->row_words - 1, carried = 0;
    uint64_t end = args->ranks[last_word] + vxsi_popcount(args->marks[last_word]);
    for (uint64_t first = args->ranks[row * args->row_words]; first < end; first += VXSI_LANES) {
        uint64_t group = first + VXSI_LANE;
        int64_t sums[VXSI_GROUP_PIXELS] = {0};
        if (group < end) {
            vxsi_sum_group(args->changes + group * VXSI_GROUP_WORDS, sums);
        }
        uint64_t total = (uint64_t)sums[VXSI_GROUP_PIXELS - 1];
        uint64_t before = carried + vxsi_team_sum_before(total);
        if (group < end) {
            args->greys[group] = vxsi_group_greys((int64_t)before, sums);
        }
        carried += vxsi_team_sum(total);
    }
}

#endif
