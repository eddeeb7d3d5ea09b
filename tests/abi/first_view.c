/* What the first layout of a view means. Programs have that compiled in, so this reads it by its
 * own arithmetic, and must go on passing whatever becomes of view.h. */
#include "../support/samples.h"

/* Offsets in the view, in a span, and in a word of the index. */
enum { VIEW_BYTES = 2432, KEYS = 248, WORDS = 256, KEY_COUNT = 280, FIRST_TILE = 284 };
enum { MASKS = 296, CHANNELS = 712, CHANNEL_BYTES = 424, TILES = 416, BASES = 32, ENDS = 288 };
enum { WORD_BYTES = 32, CHILD = 0, CHILD_RANK = 8, STORED_RANK = 12, STORED = 16, FLAG = 24 };

#define AT(type, bytes, offset) (*(type *)memcpy(&(type){0}, (bytes) + (offset), sizeof(type)))

typedef struct found {
    bool is_leaf, is_active;
    size_t number; /* a leaf's ordinal or a tile's position */
} found;

static size_t place(vxs_coord at, int shift, int bits)
{
    size_t side = (size_t)1 << bits;
    size_t x = ((uint32_t)at.x >> shift) % side;
    size_t y = ((uint32_t)at.y >> shift) % side;
    return (x * side + y) * side + ((uint32_t)at.z >> shift) % side;
}

static size_t ones(uint64_t bits)
{
    return (size_t)__builtin_popcountll(bits);
}

static found descend(const char *view, vxs_coord at)
{
    uint64_t key = place(at, 12, 20) ^ 0x800008000080000U;
    size_t slot = 0;
    size_t key_count = AT(uint32_t, view, KEY_COUNT);
    while (slot < key_count && AT(const uint64_t *, view, KEYS)[slot] != key) {
        slot++;
    }
    if (slot == key_count) {
        return (found){false, false, 0};
    }
    for (size_t level = 0;; level++) {
        const char *word = AT(const char *, view, WORDS + 8 * level) + slot / 64 * WORD_BYTES;
        uint64_t bit = (uint64_t)1 << slot % 64;
        uint64_t children = AT(uint64_t, word, CHILD);
        uint64_t stored = AT(uint64_t, word, STORED);
        bool flag = AT(uint64_t, word, FLAG) & bit;
        if (!(children & bit)) {
            size_t tile = AT(uint32_t, view, FIRST_TILE + 4 * level) +
                          AT(uint32_t, word, STORED_RANK) + ones(stored & (bit - 1));
            return stored & bit ? (found){false, flag, tile} : (found){false, false, flag};
        }
        size_t child = AT(uint32_t, word, CHILD_RANK) + ones(children & (bit - 1));
        if (level == 2) {
            return (found){true, false, child};
        }
        slot = level ? child * 4096 + place(at, 3, 4) : child * 32768 + place(at, 7, 5);
    }
}

static const char *leaf_in(const char *span, size_t ordinal, size_t leaf_bytes)
{
    size_t device = 0;
    size_t first = 0;
    while (ordinal >= AT(uint32_t, span, ENDS + 4 * device)) {
        first = AT(uint32_t, span, ENDS + 4 * device++);
    }
    return AT(const char *, span, BASES + 8 * device) + (ordinal - first) * leaf_bytes;
}

static void check_voxel(const char *view, const test_model *model, vxs_coord at)
{
    test_context("at %d, %d, %d", at.x, at.y, at.z);
    found it = descend(view, at);
    size_t voxel = place(at, 0, 3);
    float values[3];
    for (size_t c = 0; c < 3; c++) {
        const char *channel = view + CHANNELS + c * CHANNEL_BYTES;
        values[c] = it.is_leaf ? AT(float, leaf_in(channel, it.number, 2048), 4 * voxel)
                               : AT(const float *, channel, TILES)[it.number];
    }
    if (it.is_leaf) {
        it.is_active =
            AT(uint64_t, leaf_in(view + MASKS, it.number, 64), voxel / 64 * 8) >> voxel % 64 & 1;
    }
    test_voxel expected = test_model_at(model, at);
    CHECK_BYTES(values, expected.value, sizeof values);
    CHECK_EQUAL(it.is_active, expected.active);
}

static void a_program_built_against_the_first_release_reads_every_voxel(void)
{
    if (sizeof(void *) != 8) {
        test_skip("the offsets are for 64-bit pointers");
    }
    test_model *model = test_mixed_model(1, 3);
    vxs_grid *grid = test_model_grid(
        model, test_make_device_mesh(
                   &SIZED(vxs_device_mesh_options, .backend = VXS_BACKEND_CPU, .split = 3)));
    void *view = memcpy(test_alloc(VIEW_BYTES, 1), &(size_t){VIEW_BYTES}, sizeof(size_t));
    CHECK_OK(vxs_grid_acquire_view(grid, 1, NULL, view));
    for (size_t i = 0; i < model->leaf_count * VXS_LEAF_VOXELS; i += 7) {
        vxs_coord leaf = model->origins[i / VXS_LEAF_VOXELS];
        vxs_coord step = test_box_coord(test_cube(0, 7), i % VXS_LEAF_VOXELS);
        check_voxel(view, model, (vxs_coord){leaf.x + step.x, leaf.y + step.y, leaf.z + step.z});
        check_voxel(view, model,
                    (vxs_coord){leaf.x + 99 * step.x, leaf.y - 999 * step.y, leaf.z + 8 * step.z});
    }
    for (size_t i = 0; i < model->tile_count; i++) {
        check_voxel(view, model, model->tiles[i].origin);
    }
    CHECK_OK(vxs_grid_release_view(grid, 1, NULL));
}

TEST_MAIN(TEST_PLAIN(a_program_built_against_the_first_release_reads_every_voxel))
