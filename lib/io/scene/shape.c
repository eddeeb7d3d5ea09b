/* Tidying one shape in place. Vertices keep their order. */
#include "base/watch.h"
#include "io/scene/scene.h"
#include "io/trimesh/weld.h"
#include "kernel/math.h"

static inline vxs_status poll_at(uint64_t step)
{
    return step % (1 << 16) == 0 ? vxsi_poll() : VXS_OK;
}

/* Zeroed memory for one function. */
typedef struct scratch {
    vxsi_claim claim;
    void *data;
} scratch;

#define SCRATCH __attribute__((cleanup(free_scratch))) scratch

static void free_scratch(scratch *memory)
{
    free(memory->data);
    vxsi_claim_release(&memory->claim);
}

static vxs_status make_scratch(const vxsi_scene *scene, uint64_t count, size_t size,
                               scratch *memory)
{
    memory->claim.devices = scene->devices;
    VXSI_TRY(vxsi_claim_resize(&memory->claim, count * size));
    memory->data = vxsi_allocate(count, size);
    return memory->data ? VXS_OK : VXS_ERROR_MEMORY;
}

static vxs_status renumber(vxsi_scene *scene, const vxsi_shape *shape, const uint32_t *numbers)
{
    for (uint64_t i = 0; i < shape->triangle_count; i++) {
        VXSI_TRY(poll_at(i));
        uint32_t *corners = scene->triangles.items[shape->first_triangle + i];
        for (int k = 0; k < 3; k++) {
            corners[k] = numbers[corners[k]];
        }
    }
    return VXS_OK;
}

static inline uint64_t scramble(uint64_t vertex)
{
    uint64_t bits = (vertex + 1) * 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 32) * 0xB504F333F9DE6485U;
    return bits ^ bits >> 29;
}

/* Inside a surface, each neighbour ends one edge from a vertex and begins one to it. A sum of their
 * hashes, with those signs, is therefore 0 except on open edges. This needs no table of edges. */
vxs_status vxsi_sum_neighbours(vxsi_corners *triangles, uint64_t count, uint64_t *sums)
{
    for (uint64_t i = 0; i < count; i++) {
        VXSI_TRY(poll_at(i));
        const uint32_t *corners = triangles[i];
        uint64_t a = scramble(corners[0]), b = scramble(corners[1]), c = scramble(corners[2]);
        sums[corners[0]] += b - c;
        sums[corners[1]] += c - a;
        sums[corners[2]] += a - b;
    }
    return VXS_OK;
}

/* A hash table of vertices by position. Slots count from 1. */
typedef struct twin_table {
    vxsi_position *positions;
    double step;
    uint32_t *slots;
    int bits;
    const float *extras;
    size_t extra_width;
} twin_table;

static inline void find_key(const twin_table *table, uint32_t vertex, double key[3])
{
    for (int axis = 0; axis < 3; axis++) {
        double exact = table->positions[vertex][axis];
        key[axis] = table->step > 0 ? rint(exact / table->step) : exact;
    }
}

static uint64_t hash_extras(const twin_table *table, uint32_t vertex)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < table->extra_width; i++) {
        hash = scramble(hash + vxsi_float_bits(table->extras[vertex * table->extra_width + i]));
    }
    return hash;
}

static bool same_extras(const twin_table *table, uint32_t a, uint32_t b)
{
    bool same = true;
    for (size_t i = 0, width = table->extra_width; i < width; i++) {
        same &= vxsi_float_bits(table->extras[a * width + i]) ==
                vxsi_float_bits(table->extras[b * width + i]);
    }
    return same;
}

/* The first vertex that was offered with this one's position and extras. */
static uint32_t find_twin(const twin_table *table, uint32_t vertex)
{
    double key[3], other[3];
    find_key(table, vertex, key);
    uint64_t last = (UINT64_C(1) << table->bits) - 1;
    uint64_t i =
        (vxsi_hash_position(table->slots, key) ^ hash_extras(table, vertex)) >> (64 - table->bits);
    for (; table->slots[i]; i = (i + 1) & last) {
        find_key(table, table->slots[i] - 1, other);
        if (vxsi_same_position(key, other) && same_extras(table, vertex, table->slots[i] - 1)) {
            return table->slots[i] - 1;
        }
    }
    table->slots[i] = vertex + 1;
    return vertex;
}

static bool same_normal(const vxsi_scene *scene, const vxsi_shape *shape, uint32_t a, uint32_t b)
{
    const float *one = scene->normals.items[shape->first_normal + a];
    const float *other = scene->normals.items[shape->first_normal + b];
    return one[0] == other[0] && one[1] == other[1] && one[2] == other[2];
}

static vxs_status weld(vxsi_scene *scene, vxsi_shape *shape, double step, const uint64_t *is_open,
                       uint64_t open_count)
{
    int bits = 65 - __builtin_clzll(open_count);
    SCRATCH slots = {0};
    SCRATCH numbers = {0};
    VXSI_TRY(make_scratch(scene, UINT64_C(1) << bits, sizeof(uint32_t), &slots));
    VXSI_TRY(make_scratch(scene, shape->vertex_count, sizeof(uint32_t), &numbers));
    twin_table table = {scene->positions.items + shape->first_vertex,
                        step,
                        slots.data,
                        bits,
                        scene->extra_width ? vxsi_extras_of(scene, shape->first_vertex) : NULL,
                        scene->extra_width};
    uint32_t *twins = numbers.data;
    for (uint32_t i = 0; i < shape->vertex_count; i++) {
        VXSI_TRY(poll_at(i));
        twins[i] = is_open[i] ? find_twin(&table, i) : i;
        shape->has_normals = shape->has_normals && same_normal(scene, shape, i, twins[i]);
    }
    return renumber(scene, shape, twins);
}

vxs_status vxsi_close_seams(vxsi_scene *scene, vxsi_shape *shape, double step)
{
    if (!shape->triangle_count) {
        return VXS_OK;
    }
    SCRATCH memory = {0};
    VXSI_TRY(make_scratch(scene, shape->vertex_count, sizeof(uint64_t), &memory));
    uint64_t *sums = memory.data, open_count = 0;
    VXSI_TRY(vxsi_sum_neighbours(scene->triangles.items + shape->first_triangle,
                                 shape->triangle_count, sums));
    for (uint64_t i = 0; i < shape->vertex_count; i++) {
        /* A NaN equals nothing, so many of them would crowd one slot. */
        const double *position = scene->positions.items[shape->first_vertex + i];
        sums[i] = sums[i] && vxsi_same_position(position, position);
        open_count += sums[i];
    }
    return open_count ? weld(scene, shape, step, sums, open_count) : VXS_OK;
}

void vxsi_move_vertex(vxsi_scene *scene, const vxsi_shape *shape, uint64_t from, uint64_t to)
{
    vxsi_position *positions = scene->positions.items + shape->first_vertex;
    memmove(positions[to], positions[from], sizeof *positions);
    if (shape->has_normals) {
        vxsi_normal *normals = scene->normals.items + shape->first_normal;
        memmove(normals[to], normals[from], sizeof *normals);
    }
    if (scene->extra_width) {
        memmove(vxsi_extras_of(scene, shape->first_vertex + to),
                vxsi_extras_of(scene, shape->first_vertex + from),
                scene->extra_width * sizeof(float));
    }
}

vxs_status vxsi_drop_unused_vertices(vxsi_scene *scene, vxsi_shape *shape)
{
    SCRATCH memory = {0};
    VXSI_TRY(make_scratch(scene, shape->vertex_count, sizeof(uint32_t), &memory));
    uint32_t *numbers = memory.data, kept = 0;
    for (uint64_t i = 0; i < shape->triangle_count; i++) {
        VXSI_TRY(poll_at(i));
        const uint32_t *corners = scene->triangles.items[shape->first_triangle + i];
        numbers[corners[0]] = numbers[corners[1]] = numbers[corners[2]] = 1;
    }
    for (uint32_t i = 0; i < shape->vertex_count; i++) {
        bool is_used = numbers[i];
        if (is_used && kept != i) {
            vxsi_move_vertex(scene, shape, i, kept);
        }
        numbers[i] = kept;
        kept += is_used;
    }
    bool has_changed = kept != shape->vertex_count;
    shape->vertex_count = kept;
    return has_changed ? renumber(scene, shape, numbers) : VXS_OK;
}
