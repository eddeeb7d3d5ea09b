#include "io/dense/bricks.h"

#include "grid/desc.h"

#include <math.h>

/* A brick's place in the volume. Its values lie in the scratch without gaps. */
typedef struct extent {
    uint64_t first[3];
    size_t size[3];
} extent;

void vxsi_cut_into_bricks(vxsi_bricking *self)
{
    uint64_t room = VXSI_MOST_BRICK_CELLS * sizeof(float) / vxsi_value_size(self->desc);
    for (int axis = 0; axis < 3; axis++) {
        uint64_t cells = vxsi_divide_up(self->volume->size[axis], 8);
        self->bricks[axis] = vxsi_divide_up(cells, room);
        self->cells[axis] = (uint32_t)vxsi_divide_up(cells, self->bricks[axis]);
        room = self->bricks[axis] > 1 ? 1 : room / cells;
    }
}

static extent extent_of(const vxsi_bricking *self, uint64_t number)
{
    extent at;
    for (int axis = 0; axis < 3; number /= self->bricks[axis++]) {
        uint64_t side = (uint64_t)8 * self->cells[axis];
        at.first[axis] = number % self->bricks[axis] * side;
        at.size[axis] = VXSI_MIN(side, self->volume->size[axis] - at.first[axis]);
    }
    return at;
}

static bool is_wanted(const vxsi_bricking *self, const extent *at)
{
    double low[3], high[3];
    for (int axis = 0; axis < 3; axis++) {
        int along = self->x_fastest ? axis : 2 - axis;
        low[along] = (double)at->first[axis];
        high[along] = (double)(at->first[axis] + at->size[axis] - 1);
    }
    return !self->reach ||
           vxsi_clip_cover_between(self->reach, low, high, false) != VXSI_CLIP_OUTSIDE;
}

bool vxsi_wants_planes(const vxsi_bricking *self, uint64_t first, uint64_t end)
{
    const uint64_t *size = self->volume->size;
    return is_wanted(self, &(extent){{0, 0, first}, {size[0], size[1], end - first}});
}

static bool is_occupied(const vxsi_brick *brick, size_t cell)
{
    return brick->occupied[cell / 64] >> cell % 64 & 1;
}

static extent cell_in_brick(const vxsi_bricking *self, const extent *brick, uint32_t cell)
{
    extent at;
    for (int axis = 0; axis < 3; cell /= self->cells[axis++]) {
        at.first[axis] = (uint64_t)8 * (cell % self->cells[axis]);
        at.size[axis] = VXSI_MIN(8, brick->size[axis] - at.first[axis]);
    }
    return at;
}

static vxs_coord origin_of(const vxsi_bricking *self, const extent *brick, uint32_t cell)
{
    extent at = cell_in_brick(self, brick, cell);
    int32_t fast = (int32_t)(brick->first[0] + at.first[0]);
    int32_t slow = (int32_t)(brick->first[2] + at.first[2]);
    return (vxs_coord){self->x_fastest ? fast : slow, (int32_t)(brick->first[1] + at.first[1]),
                       self->x_fastest ? slow : fast};
}

void vxsi_brick_origins(const vxsi_bricking *self, uint64_t number, const vxsi_brick *brick,
                        vxs_coord *origins)
{
    extent at = extent_of(self, number);
    for (uint32_t cell = 0; cell < VXSI_MOST_BRICK_CELLS; cell++) {
        if (is_occupied(brick, cell)) {
            *origins++ = origin_of(self, &at, cell);
        }
    }
}

/* Sets a flag for each element that differs from the background, which is the same in every
 * channel. It is finite, so a NaN is never near it. */
#define FLAG_AS(type)                                                                              \
    {                                                                                              \
        const type *numbers = elements, background = *(const type *)self->desc->background;        \
        if (tolerance > 0) {                                                                       \
            _Pragma("omp simd") for (size_t i = 0; i < count; i++)                                 \
            {                                                                                      \
                flags[i] =                                                                         \
                    (uint8_t) !(fabs((double)numbers[i] - (double)background) <= tolerance);       \
            }                                                                                      \
            return;                                                                                \
        }                                                                                          \
        _Pragma("omp simd") for (size_t i = 0; i < count; i++)                                     \
        {                                                                                          \
            flags[i] = numbers[i] != background;                                                   \
        }                                                                                          \
        return;                                                                                    \
    }

static void flag(const vxsi_bricking *self, const void *elements, size_t count, uint8_t *flags)
{
    double tolerance = self->tolerance;
    switch (self->desc->type) {
    case VXS_TYPE_FLOAT:
        FLAG_AS(float)
    case VXS_TYPE_DOUBLE:
        FLAG_AS(double)
    case VXS_TYPE_INT32:
        FLAG_AS(int32_t)
    case VXS_TYPE_UINT32:
        FLAG_AS(uint32_t)
    default:
        FLAG_AS(int64_t)
    }
}

/* Most of a sparse array repeats the background, which one comparison shows. */
static bool is_plain(const vxs_grid_desc *desc, const uint8_t *values, size_t count)
{
    size_t size = vxsi_value_size(desc);
    return !memcmp(values, desc->background, size) &&
           !memcmp(values, values + size, (count - 1) * size);
}

static void find_in_row(const vxsi_bricking *self, const uint8_t *values, size_t count,
                        size_t first_cell, vxsi_brick *brick)
{
    uint8_t flags[8 * VXSI_MOST_BRICK_CELLS];
    size_t channels = self->desc->channels, cells = vxsi_divide_up(count, 8);
    memset(flags + (cells - 1) * 8 * channels, 0, 8 * channels);
    flag(self, values, count * channels, flags);
    for (size_t i = 0; i < cells * channels; i++) {
        uint64_t eight = 0;
        memcpy(&eight, flags + 8 * i, sizeof eight);
        size_t cell = first_cell + (channels == 1 ? i : i / VXSI_DENSE_MOST_CHANNELS);
        brick->occupied[cell / 64] |= (uint64_t)(eight != 0) << cell % 64;
    }
}

static void find_in_plane(const vxsi_bricking *self, const extent *at, size_t plane,
                          const uint8_t *values, vxsi_brick *brick)
{
    size_t row_bytes = at->size[0] * vxsi_value_size(self->desc);
    if (is_plain(self->desc, values, at->size[0] * at->size[1])) {
        return;
    }
    for (size_t row = 0; row < at->size[1]; row++, values += row_bytes) {
        if (!is_plain(self->desc, values, at->size[0])) {
            find_in_row(self, values, at->size[0],
                        (plane / 8 * self->cells[1] + row / 8) * self->cells[0], brick);
        }
    }
}

/* Strides count elements. With constant arguments, the loops become plain moves. */
static inline void copy_cell(uint8_t *restrict to, const uint8_t *restrict from,
                             const size_t sides[3], const size_t strides[3], size_t size)
{
    for (size_t x = 0; x < sides[0]; x++) {
        for (size_t y = 0; y < sides[1]; y++) {
#pragma GCC unroll 8
            for (size_t z = 0; z < sides[2]; z++) {
                memcpy(to + (x * 64 + y * 8 + z) * size,
                       from + (x * strides[0] + y * strides[1] + z * strides[2]) * size, size);
            }
        }
    }
}

/* One channel of a cell, into the grid's order, with z fastest. */
static void gather(const vxsi_bricking *self, const extent *brick, const extent *cell,
                   const uint8_t *from, uint8_t *to)
{
    static const size_t whole[3] = {8, 8, 8};
    size_t size = self->desc->element_size, voxel = self->desc->channels;
    size_t row = voxel * brick->size[0], plane = row * brick->size[1];
    from += (cell->first[2] * plane + cell->first[1] * row + cell->first[0] * voxel) * size;
    const size_t strides[3] = {self->x_fastest ? voxel : plane, row,
                               self->x_fastest ? plane : voxel};
    const size_t sides[3] = {cell->size[self->x_fastest ? 0 : 2], cell->size[1],
                             cell->size[self->x_fastest ? 2 : 0]};
    bool is_whole = !memcmp(sides, whole, sizeof sides);
    if (!is_whole) {
        vxsi_repeat(to, VXS_LEAF_VOXELS, self->desc->background, size);
    }
    if (size != sizeof(float)) {
        copy_cell(to, from, sides, strides, sizeof(double));
    } else if (!is_whole) {
        copy_cell(to, from, sides, strides, sizeof(float));
    } else if (strides[2] == 1) {
        copy_cell(to, from, whole, (size_t[]){strides[0], row, 1}, sizeof(float));
    } else {
        copy_cell(to, from, whole, strides, sizeof(float));
    }
}

static void add_to_mask(const uint8_t flags[VXS_LEAF_VOXELS], vxs_mask *mask)
{
    for (size_t i = 0; i < VXS_LEAF_VOXELS / 8; i++) {
        uint64_t eight = 0;
        memcpy(&eight, flags + 8 * i, sizeof eight);
        /* The product has the low bit of each byte in its top byte. */
        mask->words[i / 8] |= eight * 0x0102040810204080U >> 56 << i % 8 * 8;
    }
}

/* Values within the tolerance, and zeros of the other sign, become the background. */
static void clear_inactive(const vxs_grid_desc *desc, const vxs_mask *mask, uint8_t *elements)
{
    for (size_t word = 0; word < VXS_LEAF_VOXELS / 64; word++) {
        for (uint64_t left = ~mask->words[word]; left; left &= left - 1) {
            size_t voxel = word * 64 + (size_t)__builtin_ctzll(left);
            if (desc->element_size == sizeof(float)) {
                memcpy(elements + voxel * sizeof(float), desc->background, sizeof(float));
            } else {
                memcpy(elements + voxel * sizeof(double), desc->background, sizeof(double));
            }
        }
    }
}

static void pack(const vxsi_bricking *self, const extent *brick, uint32_t cell,
                 const uint8_t *values, vxsi_loose_leaf *leaf)
{
    const vxs_grid_desc *desc = self->desc;
    extent at = cell_in_brick(self, brick, cell);
    size_t channel_bytes = (size_t)VXS_LEAF_VOXELS * desc->element_size;
    uint8_t *elements = (uint8_t *)(leaf + 1), flags[VXS_LEAF_VOXELS];
    *leaf = (vxsi_loose_leaf){.origin = origin_of(self, brick, cell)};
    for (size_t c = 0; c < desc->channels; c++) {
        gather(self, brick, &at, values + c * desc->element_size, elements + c * channel_bytes);
        flag(self, elements + c * channel_bytes, VXS_LEAF_VOXELS, flags);
        add_to_mask(flags, &leaf->mask);
    }
    for (size_t c = 0; c < desc->channels; c++) {
        clear_inactive(desc, &leaf->mask, elements + c * channel_bytes);
    }
}

/* Rows that follow each other in the file are read together. */
static vxs_status read_planes(const vxsi_bricking *self, const extent *at, size_t first,
                              size_t count, uint8_t *values, uint64_t *rounded)
{
    const uint64_t *size = self->volume->size;
    size_t rows = at->size[0] < size[0] ? 1 : count * at->size[1];
    vxsi_voxel_run run = {.count = rows * at->size[0], .type = self->desc->type};
    for (size_t row = 0; row < count * at->size[1]; row += rows) {
        run.first =
            ((at->first[2] + first) * size[1] + at->first[1] + row) * size[0] + at->first[0];
        run.values = values + row * at->size[0] * vxsi_value_size(self->desc);
        VXSI_TRY(vxsi_volume_get(self->volume, run, rounded));
    }
    return VXS_OK;
}

static void drop_unwanted(const vxsi_bricking *self, const extent *at, vxsi_brick *brick)
{
    for (uint32_t cell = 0; self->reach && cell < VXSI_MOST_BRICK_CELLS; cell++) {
        if (is_occupied(brick, cell) &&
            !vxsi_clip_reaches(self->reach, origin_of(self, at, cell), 3)) {
            brick->occupied[cell / 64] ^= (uint64_t)1 << cell % 64;
        }
    }
}

vxs_status vxsi_read_brick(const vxsi_bricking *self, uint64_t number, uint32_t passes,
                           uint8_t *scratch, vxsi_brick *brick, uint8_t *leaves)
{
    extent at = extent_of(self, number);
    size_t plane_bytes = at.size[0] * at.size[1] * vxsi_value_size(self->desc);
    size_t at_once = self->bricks[0] * self->bricks[1] == 1 ? at.size[2] : 1;
    uint64_t cells = vxsi_divide_up(at.size[0], 8) * vxsi_divide_up(at.size[1], 8) *
                     vxsi_divide_up(at.size[2], 8);
    *brick = passes & VXSI_FIND_CELLS ? (vxsi_brick){0} : *brick;
    brick->rounded = 0;
    if (!is_wanted(self, &at)) {
        return VXS_OK;
    }
    for (size_t plane = 0; plane < at.size[2]; plane++) {
        bool is_full = vxsi_brick_leaf_count(brick) == cells;
        if (is_full && passes == VXSI_FIND_CELLS) {
            break;
        }
        /* A search alone uses one plane again and again, which stays in the nearest cache. */
        uint8_t *values =
            scratch + (passes == VXSI_FIND_CELLS ? plane % at_once : plane) * plane_bytes;
        VXSI_TRY(plane % at_once ? VXS_OK
                                 : read_planes(self, &at, plane, at_once, values, &brick->rounded));
        if (!is_full && passes & VXSI_FIND_CELLS) {
            find_in_plane(self, &at, plane, values, brick);
        }
    }
    drop_unwanted(self, &at, brick);
    for (uint32_t cell = 0; passes & VXSI_PACK_CELLS && cell < VXSI_MOST_BRICK_CELLS; cell++) {
        if (is_occupied(brick, cell)) {
            pack(self, &at, cell, scratch, (vxsi_loose_leaf *)(void *)leaves);
            leaves += vxsi_loose_leaf_bytes(vxsi_value_size(self->desc));
        }
    }
    return VXS_OK;
}
