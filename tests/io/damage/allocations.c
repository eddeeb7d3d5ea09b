/* Each allocation of reading and writing fails in turn. */
#include "specimens.h"
#include "wrap.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

static struct {
    size_t count, failing; /* numbered from 1 */
    int64_t blocks, mappings;
} heap;

static bool fails(void)
{
    if (++heap.count != heap.failing) {
        return false;
    }
    errno = ENOMEM;
    return true;
}

WRAP(void *, malloc, size_t size)
{
    void *block = fails() ? NULL : real_malloc(size);
    heap.blocks += block != NULL;
    return block;
}

WRAP(void *, calloc, size_t count, size_t size)
{
    void *block = fails() ? NULL : real_calloc(count, size);
    heap.blocks += block != NULL;
    return block;
}

WRAP(void *, realloc, void *older, size_t size)
{
    void *block = fails() ? NULL : real_realloc(older, size);
    heap.blocks += block && !older;
    return block;
}

WRAP(void, free, void *block)
{
    heap.blocks -= block != NULL;
    real_free(block);
}

WRAP(void *, mmap, void *at, size_t size, int access, int flags, int descriptor, off_t offset)
{
    void *base = fails() ? MAP_FAILED : real_mmap(at, size, access, flags, descriptor, offset);
    heap.mappings += base != MAP_FAILED;
    return base;
}

WRAP(int, munmap, void *base, size_t size)
{
    heap.mappings--;
    return real_munmap(base, size);
}

/* zlib's own allocations are out of the linker's reach, so the calls that make them fail. */

WRAP(int, compress2, Bytef *to, uLongf *to_size, const Bytef *from, uLong size, int level)
{
    return fails() ? Z_MEM_ERROR : real_compress2(to, to_size, from, size, level);
}

WRAP(int, uncompress, Bytef *to, uLongf *to_size, const Bytef *from, uLong size)
{
    return fails() ? Z_MEM_ERROR : real_uncompress(to, to_size, from, size);
}

WRAP(int, deflateInit2_, z_streamp stream, int level, int method, int window, int memory,
     int strategy, const char *version, int size)
{
    return fails()
               ? Z_MEM_ERROR
               : real_deflateInit2_(stream, level, method, window, memory, strategy, version, size);
}

WRAP(int, inflateInit2_, z_streamp stream, int window, const char *version, int size)
{
    return fails() ? Z_MEM_ERROR : real_inflateInit2_(stream, window, version, size);
}

/* The lowest free descriptor, which a leak of one would raise. */
static int next_descriptor(void)
{
    int descriptor = dup(STDOUT_FILENO);
    CHECK(close(descriptor) == 0);
    return descriptor;
}

typedef enum step { READING, WRITING_TO_MEMORY, WRITING_TO_PATH } step;

static bool to_path(const specimen *source, step counted)
{
    return counted == WRITING_TO_PATH || strstr(source->name, ".nhdr");
}

/* Reads the file, and writes it to memory or over itself. Only the given step's allocations are
 * counted. The device mesh is new, so that none is spared by its pool. */
static vxs_status convert(const specimen *source, step counted, size_t failing, vxs_bytes *bytes)
{
    vxs_device_mesh *device_mesh = NULL;
    CHECK_OK(vxs_device_mesh_create(
        &SIZED(vxs_device_mesh_options, .backend = VXS_BACKEND_CPU, .threads = 1), &device_mesh));
    specimen read = copy_of_file(source);
    vxs_file *file = NULL;
    heap.count = 0;
    heap.failing = counted == READING ? failing : 0;
    vxs_status status = vxs_file_open(source->name, &file);
    status = status == VXS_OK ? read_specimen(file, device_mesh, &read) : status;
    size_t count = heap.count;
    heap.count = 0;
    heap.failing = counted == READING ? 0 : failing;
    if (status == VXS_OK) {
        status = write_specimen(&read, source->name, to_path(source, counted) ? NULL : bytes);
    }
    count = counted == READING ? count : heap.count;
    heap.failing = 0;
    release_specimen(&read);
    vxs_file_release(file);
    vxs_device_mesh_release(device_mesh);
    heap.count = count;
    return status;
}

static test_bytes keep_result(const specimen *source, step counted, vxs_bytes *bytes)
{
    if (to_path(source, counted)) {
        return test_load(source->name);
    }
    specimen copy = {0};
    append_bytes(&copy, bytes->data ? bytes->data : "", bytes->size);
    vxs_bytes_release(bytes);
    return copy.bytes;
}

static void fail_each_allocation(const specimen *source, step counted)
{
    vxs_bytes bytes = {0};
    test_context("%s", source->name);
    test_save(source->name, source->bytes.data, source->bytes.size);
    CHECK_OK(convert(source, counted, 0, &bytes));
    size_t count = heap.count, refusals = 0;
    test_bytes expected = keep_result(source, counted, &bytes);
    test_save(source->name, source->bytes.data, source->bytes.size);
    int descriptor = next_descriptor();
    size_t entries = test_count_folder_entries();
    for (size_t failing = 1; failing <= count; failing++) {
        test_context("%s, allocation %zu of %zu", source->name, failing, count);
        heap.blocks = heap.mappings = 0;
        vxs_status status = convert(source, counted, failing, &bytes);
        CHECK_EQUAL(heap.blocks, status == VXS_OK && bytes.data);
        CHECK_EQUAL(heap.mappings, 0);
        CHECK_EQUAL(next_descriptor(), descriptor);
        /* The pool tries again, and a reader that was only looking ahead goes on. */
        if (status == VXS_OK) {
            test_bytes result = keep_result(source, counted, &bytes);
            CHECK_EQUAL(result.size, expected.size);
            CHECK_BYTES(result.data, expected.data, expected.size);
            test_save(source->name, source->bytes.data, source->bytes.size);
        } else {
            CHECK_ERROR(status, VXS_ERROR_MEMORY, "out of memory");
            CHECK_ERROR(status, VXS_ERROR_MEMORY, source->name);
            refusals++;
        }
    }
    CHECK(refusals > count / 2);
    CHECK_BYTES(test_load(source->name).data, source->bytes.data, source->bytes.size);
    CHECK_EQUAL(test_count_folder_entries(), entries);
}

static void fail_in_each_format(step counted)
{
    test_enter_folder();
    for (const specimen *each = all_specimens().first; each; each = each->next) {
        bool only_read = !each->grid_count && !each->trimesh;
        if (each->typical || (only_read && counted == READING)) {
            fail_each_allocation(each, counted);
        }
    }
}

static void reading_leaks_nothing(void)
{
    fail_in_each_format(READING);
}

static void writing_to_memory_leaks_nothing(void)
{
    fail_in_each_format(WRITING_TO_MEMORY);
}

static void writing_to_a_path_leaks_nothing(void)
{
    fail_in_each_format(WRITING_TO_PATH);
}

static void a_detached_header_leaks_nothing(void)
{
    test_enter_folder();
    vxs_grid *grid = test_model_grid(test_one_voxel_model("a"), test_cpu(1));
    specimen header = {.name = "a.nhdr"};
    CHECK_OK(vxs_file_write_grids(header.name, 1, &grid, NULL));
    header.bytes = test_load(header.name);
    fail_each_allocation(&header, WRITING_TO_PATH);
    fail_each_allocation(&header, READING);
}

TEST_MAIN(TEST_PLAIN(a_detached_header_leaks_nothing), TEST_PLAIN(reading_leaks_nothing),
          TEST_PLAIN(writing_to_memory_leaks_nothing), TEST_PLAIN(writing_to_a_path_leaks_nothing))
