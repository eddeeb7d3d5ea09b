/* The distance transform's passes along y and z. Each voxel q of a line gets the least of
 * squares[s] + weight (s - q)^2 over the line's voxels s, its sites. An item is one of a leaf's 64
 * lines, and tries the sites a cell at a time. See distance.c for the method. */
#ifndef VXSI_OPS_LABELS_ENVELOPE_KERNELS_H
#define VXSI_OPS_LABELS_ENVELOPE_KERNELS_H

#include "grid/ghost_requests.h"
#include "kernel/team.h"
#include "kernel/totals.h"
#include "ops/labels/runs.h"

/* How far a search goes without pivots, and how far any can. */
enum { VXSI_NEAR_CELLS = 4, VXSI_ALL_CELLS = 1 << 29 };

typedef struct vxsi_envelope_args {
    vxsi_runs runs;
    vxsi_span squares;
    float weight; /* the square of a voxel's side */
    /* For each line of a leaf, the cell that holds the best site for its first voxel. */
    vxsi_span pivots;
    bool has_pivots;
    vxsi_totals too_far; /* without pivots: whether a search was cut short */
    float *results;
    float unit; /* if not 0, the results are distances in this unit, and not squares */
    /* For finding pivots: the level to do, and the highest. */
    int32_t *own_pivots;
    uint32_t level, top_level;
} vxsi_envelope_args;

typedef struct vxsi_line {
    uint64_t leaf;
    uint32_t number; /* in the leaf */
    int axis;
    int32_t origin; /* of the leaf, along the axis */
    bool in_box;
} vxsi_line;

VXSI_FN vxsi_line vxsi_line_of(const vxsi_runs *runs, uint64_t item, int axis)
{
    vxs_coord origin = runs->origins[item / 64];
    int32_t x = origin.x + (int32_t)(item / 8 % 8);
    int32_t across = vxsi_coord_along(origin, 3 - axis) + (int32_t)(item % 8);
    vxsi_line line = {item / 64, (uint32_t)item % 64, axis, vxsi_coord_along(origin, axis),
                      x >= runs->box.min.x && x <= runs->box.max.x &&
                          across >= vxsi_coord_along(runs->box.min, 3 - axis) &&
                          across <= vxsi_coord_along(runs->box.max, 3 - axis)};
    return line;
}

/* The offset of the line's first voxel. The others are 8 apart along y, and adjacent along z. */
VXSI_FN uint32_t vxsi_line_start(const vxsi_line *line)
{
    return line->axis == 1 ? line->number / 8 * 64 + line->number % 8 : line->number * 8;
}

/* Gives those of 8 voxels from an origin that are beyond the box's ends that value. */
VXSI_FN void vxsi_fill_beyond_box(const vxsi_runs *runs, int64_t origin, float value, float line[8])
{
    if (origin < runs->low || origin + 7 > runs->high) {
        VXSI_UNROLL
        for (int i = 0; i < 8; i++) {
            line[i] = origin + i < runs->low || origin + i > runs->high ? value : line[i];
        }
    }
}

/* False if the cell is beyond the run, and so holds zeros. */
VXSI_FN bool vxsi_load_sites(const vxsi_envelope_args *args, const vxsi_line *line, int32_t cell,
                             float sites[8])
{
    vxsi_ref ref = vxsi_cell_along(&args->runs, line->leaf, line->axis, cell);
    vxsi_quad quads[2] = {vxsi_quad_of(0), vxsi_quad_of(0)};
    if (vxsi_is_leaf(ref)) {
        const float *from =
            (const float *)vxsi_span_at(&args->squares, ref, VXS_LEAF_VOXELS * sizeof(float)) +
            vxsi_line_start(line);
        if (line->axis == 1) {
            VXSI_UNROLL
            for (size_t i = 0; i < 8; i++) {
                quads[i / 4].at[i % 4] = from[8 * i];
            }
        } else {
            quads[0] = vxsi_quad_load(from);
            quads[1] = vxsi_quad_load(from + 4);
        }
    }
    VXSI_UNROLL
    for (int i = 0; i < 8; i++) {
        sites[i] = quads[i / 4].at[i % 4];
    }
    vxsi_fill_beyond_box(&args->runs, line->origin + 8 * (int64_t)cell, INFINITY, sites);
    return vxsi_is_leaf(ref);
}

/* A search for the line's first voxel, or for all 8. Cells count from the line's own. */
typedef struct vxsi_search {
    float best[8];
    bool first_only;
    int32_t best_cell; /* for the first voxel alone */
} vxsi_search;

/* Whether a site in the cell could be better than what has been found. */
VXSI_FN bool vxsi_could_improve(const vxsi_search *search, float weight, int32_t cell)
{
    float worst = search->best[0];
    VXSI_UNROLL
    for (int i = 1; i < 8; i++) {
        worst = search->first_only ? worst : vxsi_max(worst, search->best[i]);
    }
    float gap = cell ? 8 * fabsf((float)cell) - 7 : 0;
    return weight * (gap * gap) < worst;
}

/* False if the run ends there. */
VXSI_FN bool vxsi_try_cell(const vxsi_envelope_args *args, const vxsi_line *line, int32_t cell,
                           vxsi_search *search)
{
    float sites[8];
    float costs[15]; /* of the steps from site s to voxel q, at 7 + q - s */
    bool goes_on = vxsi_load_sites(args, line, cell, sites);
    float before = search->best[0];
    VXSI_SIMD
    for (int i = 0; i < 15; i++) {
        float steps = (float)(i - 7) - 8 * (float)cell;
        costs[i] = args->weight * (steps * steps);
    }
    VXSI_UNROLL
    for (int s = 0; s < 8; s++) {
        if (search->first_only) {
            search->best[0] = vxsi_min(search->best[0], sites[s] + costs[7 - s]);
            continue;
        }
        VXSI_SIMD
        for (int q = 0; q < 8; q++) {
            search->best[q] = vxsi_min(search->best[q], sites[s] + costs[7 + q - s]);
        }
    }
    search->best_cell = search->best[0] < before ? cell : search->best_cell;
    return goes_on;
}

/* Tries the cells from first to last, outward from the line's own. Each way ends with the run, or
 * where no site can be better. False if the range ended before that. */
VXSI_FN bool vxsi_search_cells(const vxsi_envelope_args *args, const vxsi_line *line, int32_t first,
                               int32_t last, vxsi_search *search)
{
    int32_t start = first > 0 ? first : last < 0 ? last : 0;
    bool down = vxsi_try_cell(args, line, start, search);
    bool up = down;
    bool is_complete = true;
    for (int32_t away = 1; down || up; away++) {
        down = down && vxsi_could_improve(search, args->weight, start - away);
        is_complete &= !down || start - away >= first;
        down = down && start - away >= first && vxsi_try_cell(args, line, start - away, search);
        up = up && vxsi_could_improve(search, args->weight, start + away);
        is_complete &= !up || start + away <= last;
        up = up && start + away <= last && vxsi_try_cell(args, line, start + away, search);
    }
    return is_complete;
}

/* The pivot of the same line some cells away, or else the fallback, if that is not in a leaf. */
VXSI_FN int32_t vxsi_pivot_at(const vxsi_envelope_args *args, const vxsi_line *line, int32_t cell,
                              int32_t fallback)
{
    vxsi_ref ref = vxsi_cell_along(&args->runs, line->leaf, line->axis, cell);
    if (!vxsi_is_leaf(ref)) {
        return fallback;
    }
    return cell +
           ((const int32_t *)vxsi_span_at(&args->pivots, ref, 64 * sizeof(int32_t)))[line->number];
}

/* The best sites of the voxels between two pivots lie between theirs. */
VXSI_FN void vxsi_search_between(const vxsi_envelope_args *args, const vxsi_line *line,
                                 int32_t below, int32_t above, vxsi_search *search)
{
    vxsi_search_cells(args, line, below < above ? below : above, below < above ? above : below,
                      search);
}

/* The leaves of a level are those whose position, in cells, has that many trailing zeros. */
VXSI_FN uint32_t vxsi_level_of(int32_t origin, uint32_t top_level)
{
    return vxsi_lowest_bit((uint32_t)origin >> 3 | (uint64_t)1 << top_level);
}

VXSI_FN void vxsi_find_pivot(const vxsi_envelope_args *args, uint64_t leaf, int axis)
{
    if (vxsi_level_of(vxsi_coord_along(args->runs.origins[leaf], axis), args->top_level) !=
        args->level) {
        return;
    }
    bool is_top = args->level == args->top_level;
    int32_t cells = 1 << args->level;
    VXSI_TEAM_FOR (number, 64) {
        vxsi_line line = vxsi_line_of(&args->runs, leaf * 64 + number, axis);
        vxsi_search search = {{INFINITY}, true, 0};
        if (line.in_box) {
            int32_t below = -VXSI_ALL_CELLS;
            int32_t above = VXSI_ALL_CELLS;
            below = is_top ? below : vxsi_pivot_at(args, &line, -cells, below);
            above = is_top ? above : vxsi_pivot_at(args, &line, cells, above);
            vxsi_search_between(args, &line, below, above, &search);
        }
        args->own_pivots[leaf * 64 + number] = search.best_cell;
    }
}

VXSI_TEAM_KERNEL(pivots_along_y, const vxsi_envelope_args *args, uint64_t leaf)
{
    vxsi_find_pivot(args, leaf, 1);
}

VXSI_TEAM_KERNEL(pivots_along_z, const vxsi_envelope_args *args, uint64_t leaf)
{
    vxsi_find_pivot(args, leaf, 2);
}

VXSI_FN void vxsi_store_line(const vxsi_envelope_args *args, const vxsi_line *line, float best[8])
{
    if (args->unit != 0) {
        /* Only 0 is below 1, and a GPU is slow to take its root. */
        VXSI_SIMD
        for (int i = 0; i < 8; i++) {
            best[i] = sqrtf(vxsi_max(best[i], 1)) * (best[i] > 0 ? args->unit : 0);
        }
    }
    float *to = args->results + line->leaf * VXS_LEAF_VOXELS + vxsi_line_start(line);
    if (line->axis == 1) {
        VXSI_UNROLL
        for (size_t i = 0; i < 8; i++) {
            to[8 * i] = best[i];
        }
    } else {
        vxsi_quad quads[2] = {{{best[0], best[1], best[2], best[3]}},
                              {{best[4], best[5], best[6], best[7]}}};
        vxsi_quad_store(to, quads[0]);
        vxsi_quad_store(to + 4, quads[1]);
    }
}

VXSI_FN void vxsi_envelope(const vxsi_envelope_args *args, uint64_t item, int axis)
{
    vxsi_line line = vxsi_line_of(&args->runs, item, axis);
    vxsi_search search = {{0}, false, 0};
    if (line.in_box) {
        VXSI_UNROLL
        for (int i = 0; i < 8; i++) {
            search.best[i] = INFINITY;
        }
        vxsi_fill_beyond_box(&args->runs, line.origin, 0, search.best);
        if (args->has_pivots) {
            vxsi_search_between(args, &line, vxsi_pivot_at(args, &line, 0, 0),
                                vxsi_pivot_at(args, &line, 1, 1), &search);
        } else if (vxsi_peek(args->too_far.stripes)) {
            return; /* the pass will be done again */
        } else if (!vxsi_search_cells(args, &line, -VXSI_NEAR_CELLS, VXSI_NEAR_CELLS, &search)) {
            vxsi_total_max(&args->too_far, 0, 0, 1);
        }
    }
    vxsi_store_line(args, &line, search.best);
}

VXSI_ITEM_KERNEL(envelope_along_y, const vxsi_envelope_args *args, uint64_t item)
{
    vxsi_envelope(args, item, 1);
}

VXSI_ITEM_KERNEL(envelope_along_z, const vxsi_envelope_args *args, uint64_t item)
{
    vxsi_envelope(args, item, 2);
}

typedef struct vxsi_request_runs_args {
    vxsi_ghost_requests requests;
    vxsi_runs runs;
    uint32_t top_level;
} vxsi_request_runs_args;

/* Asks for the rest of each run, and for the leaves whose pivots bound a leaf's own. */
VXSI_ITEM_KERNEL(request_runs, const vxsi_request_runs_args *args, uint64_t leaf)
{
    const vxsi_runs *runs = &args->runs;
    uint32_t level =
        vxsi_level_of(vxsi_coord_along(runs->origins[leaf], runs->axis), args->top_level);
    for (int32_t way = -1; way <= 1; way += 2) {
        vxsi_request_ghost(&args->requests,
                           vxsi_cell_along(runs, leaf, runs->axis, way * (1 << level)));
        for (int32_t cell = way;; cell += way) {
            vxsi_ref ref = vxsi_cell_along(runs, leaf, runs->axis, cell);
            if (!vxsi_is_leaf(ref) || vxsi_is_own_leaf(runs, ref)) {
                break;
            }
            vxsi_request_ghost(&args->requests, ref);
        }
    }
}

#endif
