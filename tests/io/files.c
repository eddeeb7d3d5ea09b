#include "files.h"

#include <dirent.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

const vxs_codec test_codecs[] = {
    VXS_CODEC_NONE,
    VXS_CODEC_ZIP,
#ifdef HAVE_BLOSC
    VXS_CODEC_BLOSC,
#endif
};
const size_t test_codec_count = TEST_COUNT(test_codecs);

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts;
    (void)kind;
    (void)place;
    return remove(path);
}

static void remove_folder(void *path)
{
    nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

void test_enter_folder(void)
{
    char *path = NULL;
    const char *base = getenv("TMPDIR");
    CHECK(asprintf(&path, "%s/voxspan-XXXXXX", base && base[0] == '/' ? base : P_tmpdir) > 0);
    test_defer(free, path);
    CHECK(mkdtemp(path));
    test_defer(remove_folder, path);
    CHECK(chdir(path) == 0);
}

size_t test_count_folder_entries(void)
{
    DIR *folder = opendir(".");
    CHECK(folder);
    size_t count = 0;
    while (readdir(folder)) {
        count++;
    }
    closedir(folder);
    return count - 2;
}

vxs_device_mesh *test_cpu(uint32_t threads)
{
    return test_make_device_mesh(
        &SIZED(vxs_device_mesh_options, .backend = VXS_BACKEND_CPU, .threads = threads));
}

test_bytes test_load(const char *path)
{
    struct stat facts;
    CHECK(stat(path, &facts) == 0);
    test_bytes bytes = {test_alloc((size_t)facts.st_size, 1), (size_t)facts.st_size};
    FILE *file = fopen(path, "rb");
    CHECK(file);
    size_t count = fread(bytes.data, 1, bytes.size, file);
    CHECK(fclose(file) == 0 && count == bytes.size);
    return bytes;
}

void test_save(const char *path, const void *data, size_t size)
{
    /* Some file systems flush a file that is emptied and written again. */
    remove(path);
    FILE *file = fopen(path, "wb");
    CHECK(file);
    size_t count = fwrite(data, 1, size, file);
    CHECK(fclose(file) == 0 && count == size);
}

test_bytes test_write_grid(const char *path, vxs_grid *grid, vxs_codec codec, vxs_half half)
{
    CHECK_OK(vxs_file_write_grids(path, 1, &grid,
                                  &SIZED(vxs_write_options, .codec = codec, .half = half)));
    return test_load(path);
}

static void release_file(void *file)
{
    vxs_file_release(file);
}

vxs_file *test_open(const char *path)
{
    vxs_file *file = NULL;
    CHECK_OK(vxs_file_open(path, &file));
    test_defer(release_file, file);
    return file;
}

vxs_grid *test_read_grid(const char *path, size_t position, vxs_device_mesh *device_mesh)
{
    return MAKE_GRID(vxs_file_read_grid, test_open(path), position, device_mesh, NULL);
}

size_t test_offset_after(test_bytes bytes, const char *text)
{
    const unsigned char *found = memmem(bytes.data, bytes.size, text, strlen(text));
    CHECK_THAT(found, "the file does not hold \"%s\"", text);
    return (size_t)(found - bytes.data) + strlen(text);
}

test_vdb_grid test_locate_grid(test_bytes bytes, size_t position)
{
    size_t at = position ? test_locate_grid(bytes, position - 1).end : TEST_VDB_FIRST_GRID;
    for (int name = 0; name < 3; name++) {
        uint32_t length = 0;
        memcpy(&length, bytes.data + at, sizeof length);
        at += sizeof length + length;
    }
    uint64_t offsets[3];
    memcpy(offsets, bytes.data + at, sizeof offsets);
    return (test_vdb_grid){at, offsets[0], offsets[1], offsets[2]};
}

test_model *test_one_voxel_model(const char *name)
{
    static const float background = 2;
    test_model *model =
        test_model_create(&SIZED(vxs_grid_desc, .name = name, .background = &background));
    test_model_set(model, vxs_coord_of(1, 2, 3), &(float){5}, true);
    return model;
}

test_model *test_many_leaves(void)
{
    test_model *model = test_model_create(NULL);
    for (int32_t leaf = 0; leaf < 2500; leaf++) {
        for (int32_t y = 0; y <= leaf % 5; y++) {
            vxs_coord at = {128 * (leaf / 100) - 1024, 8 * (leaf / 10 % 10) + y, 8 * (leaf % 10)};
            test_model_set(model, at, &(float){(float)(leaf + y)}, true);
        }
    }
    return model;
}
