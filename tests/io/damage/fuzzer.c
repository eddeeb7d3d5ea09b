/* The libFuzzer target of every parser: `fuzzer --format=vdb CORPUS`. .ci/fuzz builds and runs it.
 */
#include "pack.h"

#include <voxspan/voxspan.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

enum { MAX_MEMORY = 64 << 20, MOST_GRIDS = 16 };

static char name[16];
static uint32_t holds;
static vxs_device_mesh *device_mesh;

#define REQUIRE(condition) ((condition) ? (void)0 : fail(__LINE__, #condition))
#define SIZED(type, ...) ((type){.struct_size = sizeof(type), __VA_ARGS__})

static _Noreturn void fail(int line, const char *condition)
{
    fprintf(stderr, "%s:%d: %s is false\nlast error: %s\n", __FILE__, line, condition,
            vxs_last_error());
    abort();
}

static void check_text(void *user, const char *message)
{
    (void)user;
    for (; *message; message++) {
        REQUIRE((unsigned char)*message >= ' ' && *message != 0x7F);
    }
}

static void check_message(const char *message)
{
    REQUIRE(strlen(message) > strlen(name) + 2 && memcmp(message, name, strlen(name)) == 0);
    check_text(NULL, message);
}

/* Leaves a message that check_message refuses, for a failure that sets none of its own. */
static void spoil_message(void)
{
    REQUIRE(vxs_file_check_input("\1", NULL) != VXS_OK);
}

/* A file is never a bad argument, and in memory it never fails as a disk does. */
static bool succeeded(vxs_status status)
{
    if (status != VXS_OK) {
        REQUIRE(status == VXS_ERROR_FORMAT || status == VXS_ERROR_UNSUPPORTED ||
                status == VXS_ERROR_RANGE || status == VXS_ERROR_MEMORY);
        check_message(vxs_last_error());
        spoil_message();
    }
    return status == VXS_OK;
}

/* A file may hold a level set with an open band, so only the structure is checked. */
static void check_grid(const vxs_grid *grid)
{
    vxs_grid *plain = NULL;
    REQUIRE(vxs_grid_relabel(grid, &SIZED(vxs_grid_desc, .name = ""), &plain) == VXS_OK);
    REQUIRE(vxs_grid_validate(plain) == VXS_OK);
    vxs_grid_release(plain);
}

static uint64_t count_active(const vxs_grid *grid)
{
    vxs_statistics statistics = {.struct_size = sizeof statistics};
    REQUIRE(vxs_grid_statistics(grid, &statistics) == VXS_OK);
    return statistics.active_voxels;
}

/* Writing may refuse what the format cannot hold, but what it writes must read. */
static void write_grids_again(vxs_grid *const *grids, size_t count, const vxs_file *from,
                              const vxs_read_options *options, uint8_t choice)
{
    vxs_write_options wanted =
        SIZED(vxs_write_options, .codec = VXS_CODEC_NONE, .metadata = vxs_file_metadata(from));
    if (strcmp(name, "a.nvdb") == 0) {
        wanted.quantize = (vxs_quantize)(choice / 2 % 5);
        wanted.max_error = wanted.quantize == VXS_QUANTIZE_AUTO ? 0.01 : 0;
    }
    vxs_bytes bytes = {0};
    if (!succeeded(vxs_file_write_grids_memory(name, count, grids, &wanted, &bytes))) {
        return;
    }
    vxs_file *file = NULL;
    REQUIRE(vxs_file_open_memory(name, bytes.size, bytes.data, &file) == VXS_OK);
    /* An array's shape does not tell three volumes from one of vectors. */
    bool are_joined = count == 3 && strcmp(name, "a.npy") == 0;
    REQUIRE(vxs_file_grid_count(file) == (are_joined ? 1 : count));
    for (size_t i = 0; i < vxs_file_grid_count(file); i++) {
        vxs_grid *again = NULL;
        vxs_status status = vxs_file_read_grid(file, i, device_mesh, options, &again);
        REQUIRE(
            status == VXS_ERROR_MEMORY ||
            (status == VXS_OK && (are_joined || count_active(again) == count_active(grids[i]))));
        vxs_grid_release(again);
    }
    vxs_file_release(file);
    vxs_bytes_release(&bytes);
}

/* The options that the format honours, varied by one of the file's bytes. */
static vxs_read_options choose_options(uint8_t choice)
{
    vxs_read_options dense = SIZED(vxs_read_options, .background = 1, .tolerance = 0.5,
                                   .axes = choice & 2 ? VXS_AXES_ZYX : VXS_AXES_XYZ);
    bool varies = choice & 1 && vxs_file_check_input(name, &dense) == VXS_OK;
    spoil_message();
    return varies ? dense : (vxs_read_options){.struct_size = sizeof dense};
}

static uint64_t count_points(const vxs_trimesh *points)
{
    vxs_trimesh_info info = {.struct_size = sizeof info};
    REQUIRE(vxs_trimesh_describe(points, &info) == VXS_OK);
    return info.vertex_count;
}

static void read_and_write_points(const vxs_file *from, size_t position)
{
    vxs_trimesh *points = NULL, *again = NULL;
    vxs_file *file = NULL;
    vxs_bytes bytes = {0};
    if (succeeded(vxs_file_read_points(from, position, device_mesh, NULL, &points)) &&
        succeeded(vxs_file_write_trimesh_memory(name, points, NULL, &bytes))) {
        REQUIRE(vxs_file_open_memory(name, bytes.size, bytes.data, &file) == VXS_OK);
        vxs_status status = vxs_file_read_points(file, 0, device_mesh, NULL, &again);
        REQUIRE(status == VXS_ERROR_MEMORY ||
                (status == VXS_OK && count_points(again) == count_points(points)));
    }
    vxs_trimesh_release(points);
    vxs_trimesh_release(again);
    vxs_file_release(file);
    vxs_bytes_release(&bytes);
}

static void read_grids(const vxs_file *file, uint8_t choice)
{
    vxs_read_options options = choose_options(choice);
    vxs_read_options lenient = SIZED(vxs_read_options, .ignore_checksum = true);
    vxs_grid *grids[MOST_GRIDS] = {0};
    size_t count = 0;
    for (size_t i = 0; i < vxs_file_grid_count(file) && i < MOST_GRIDS; i++) {
        vxs_file_grid_info entry = {.struct_size = sizeof entry};
        REQUIRE(vxs_file_describe_grid(file, i, &entry) == VXS_OK && entry.name && entry.type_name);
        if (entry.is_points) {
            read_and_write_points(file, i);
        }
        bool read = succeeded(vxs_file_read_grid(file, i, device_mesh, &options, &grids[count])) ||
                    (strcmp(name, "a.nvdb") == 0 &&
                     succeeded(vxs_file_read_grid(file, i, device_mesh, &lenient, &grids[count])));
        REQUIRE(read == (grids[count] != NULL) && (entry.readable || !read));
        if (read) {
            check_grid(grids[count++]);
        }
    }
    if (count) {
        write_grids_again(grids, count, file, &options, choice);
    }
    for (size_t i = 0; i < count; i++) {
        vxs_grid_release(grids[i]);
    }
}

static vxs_trimesh_info check_trimesh(const vxs_trimesh *trimesh)
{
    vxs_trimesh_info desc = {.struct_size = sizeof desc};
    REQUIRE(vxs_trimesh_describe(trimesh, &desc) == VXS_OK);
    uint32_t *corners = calloc(3 * desc.triangle_count + 1, sizeof *corners);
    REQUIRE(corners && vxs_trimesh_read(trimesh, VXS_TRIMESH_TRIANGLES, 0, desc.triangle_count,
                                        corners, VXS_MEMORY_HOST) == VXS_OK);
    for (uint64_t i = 0; i < 3 * desc.triangle_count; i++) {
        REQUIRE(corners[i] < desc.vertex_count);
    }
    free(corners);
    return desc;
}

static bool is_3mf(void)
{
    return strcmp(name, "a.3mf") == 0;
}

static void write_trimesh_again(const vxs_trimesh *trimesh, uint8_t choice)
{
    vxs_trimesh_info before = check_trimesh(trimesh);
    if (is_3mf() && before.line_count) {
        return; /* beams are only read */
    }
    vxs_write_options wanted = SIZED(vxs_write_options, .encoding = (vxs_encoding)(choice % 4));
    bool honoured = vxs_file_check_output(name, &wanted) == VXS_OK;
    spoil_message();
    vxs_bytes bytes = {0};
    if (!succeeded(
            vxs_file_write_trimesh_memory(name, trimesh, honoured ? &wanted : NULL, &bytes))) {
        return;
    }
    vxs_file *file = NULL;
    vxs_trimesh *again = NULL;
    REQUIRE(vxs_file_open_memory(name, bytes.size, bytes.data, &file) == VXS_OK);
    REQUIRE(vxs_file_read_trimesh(file, device_mesh, NULL, &again) == VXS_OK);
    vxs_trimesh_info after = check_trimesh(again);
    /* STL has no indices, and 3MF and glTF close seams, so vertices at one position may become one.
     */
    bool may_weld = !(holds & VXS_HOLDS_POINTS) || (strstr(name, ".gl") && before.triangle_count);
    /* 3MF leaves out triangles that then repeat a vertex. */
    REQUIRE(after.triangle_count == before.triangle_count ||
            (is_3mf() && after.triangle_count < before.triangle_count));
    REQUIRE(after.vertex_count == before.vertex_count ||
            (may_weld && after.vertex_count <= 3 * before.triangle_count));
    vxs_trimesh_release(again);
    vxs_file_release(file);
    vxs_bytes_release(&bytes);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    static const char option[] = "--format=";
    for (int i = 1; i < *argc; i++) {
        if (strncmp((*argv)[i], option, strlen(option)) == 0) {
            snprintf(name, sizeof name, "a.%s", (*argv)[i] + strlen(option));
        }
    }
    REQUIRE(vxs_file_format_holds(name, &holds) == VXS_OK);
    REQUIRE(
        vxs_device_mesh_create(&SIZED(vxs_device_mesh_options, .backend = VXS_BACKEND_CPU,
                                      .threads = 1, .max_memory = MAX_MEMORY, .warn = check_text),
                               &device_mesh) == VXS_OK);
    return 0;
}

static void try_file(const uint8_t *data, size_t size)
{
    uint8_t choice = size ? data[size - 1] ^ data[size / 2] : 0;
    char gzipped[sizeof name + 3];
    snprintf(gzipped, sizeof gzipped, "%s.gz", name);
    bool is_gzipped = size && data[0] == 0x1F && vxs_file_check_input(gzipped, NULL) == VXS_OK;
    vxs_file *file = NULL;
    vxs_trimesh *trimesh = NULL;
    spoil_message();
    if (!succeeded(vxs_file_open_memory(is_gzipped ? gzipped : name, size, data, &file))) {
        REQUIRE(!file);
    } else if (holds & VXS_HOLDS_GRIDS) {
        read_grids(file, choice);
    } else if (succeeded(vxs_file_read_trimesh(file, device_mesh, NULL, &trimesh))) {
        write_trimesh_again(trimesh, choice);
    }
    vxs_trimesh_release(trimesh);
    vxs_file_release(file);
    vxs_device_mesh_info info = {.struct_size = sizeof info};
    REQUIRE(vxs_device_mesh_describe(device_mesh, &info) == VXS_OK && info.used_bytes == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!is_3mf() || !size || data[0] == 'P') {
        try_file(data, size);
        return 0;
    }
    uint8_t *zip = malloc(size + PACKING_BYTES);
    REQUIRE(zip);
    try_file(zip, pack_parts((const char *)data, size, zip));
    free(zip);
    return 0;
}

/* The nodes of a volume are mostly runs of one value, and an insertion spoils every offset after
 * it. Most changes to one are therefore made in place, in a block that is unlike the one before. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    enum { BLOCK = 64 };
    if (!(holds & VXS_HOLDS_GRIDS) || size < 16 * BLOCK || seed % 8 == 0) {
        return LLVMFuzzerMutate(data, size, room);
    }
    uint64_t random = seed;
    size_t chosen = 0;
    for (size_t at = BLOCK, seen = 1; at + BLOCK <= size; at += BLOCK) {
        if (memcmp(data + at - BLOCK, data + at, BLOCK) != 0) {
            random = random * 6364136223846793005U + 1442695040888963407U;
            chosen = (random >> 33) % ++seen == 0 ? at : chosen;
        }
    }
    LLVMFuzzerMutate(data + chosen, BLOCK, BLOCK);
    return size;
}
