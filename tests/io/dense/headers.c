/* Headers as people write them, and those that must be refused. */
#include "../files.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define START "NRRD0004\ntype: uchar\ndimension: 3\nsizes: 2 1 2\n"
#define RAW START "encoding: raw\n"
#define VALUES "\1\2\3\4"

static vxs_status read_path(const char *path, const vxs_read_options *options, vxs_grid **grid)
{
    vxs_device_mesh *cpu = test_cpu(1);
    vxs_file *file = NULL;
    *grid = NULL;
    vxs_status status = vxs_file_open(path, &file);
    status = status == VXS_OK ? vxs_file_read_grid(file, 0, cpu, options, grid) : status;
    vxs_file_release(file);
    if (*grid) {
        test_own_grid(*grid);
    }
    return status;
}

static vxs_status read_text(const char *path, const char *text, vxs_grid **grid)
{
    test_context("%s", text);
    test_save(path, text, strlen(text));
    return read_path(path, NULL, grid);
}

/* The values 1 to 4, with x fastest in a box of 2 x 1 x 2. */
static void check_values(const vxs_grid *grid)
{
    test_model *model = test_model_create(NULL);
    for (int32_t i = 0; i < 4; i++) {
        test_model_set(model, (vxs_coord){i % 2, 0, i / 2}, &(float){(float)i + 1}, true);
    }
    test_check_grid(grid, model);
}

static void nrrd_is_read_however_it_is_spelt(void)
{
    static const char *const files[] = {
        RAW "\n" VALUES,
        "NRRD0001\r\ntype: uchar\r\ndimension: 3\r\nsizes: 2 1 2\r\nencoding: raw\r\n\r\n" VALUES,
        "NRRD0005\rtype: uchar\rdimension: 3\rsizes: 2 1 2\rencoding: raw\r\r" VALUES,
        "\xef\xbb\xbf" RAW "# sizes: 9\nkey:=a: b\nx:y:=z\ncontent: a:=b\n \n" VALUES,
        "NRRD0004 \nType:Unsigned Char \nDIMENSION: 3\nsizes:\t2  1 2\t\nencoding: RAW\n\n" VALUES,
        RAW "line skip: 2\nbyteskip: 3\n\none\ntwo\nabc" VALUES,
        RAW "byte skip: -1\n\nanything" VALUES,
        START "encoding: ASCII\n\n 1 2.0\r\n3e0,\t+4",
        "NRRD0004\ntype: int8\ndimension: 4\nsizes: 2 1 2 1\nkinds: space space space time\n"
        "encoding: raw\n\n" VALUES,
    };
    test_enter_folder();
    for (size_t i = 0; i < TEST_COUNT(files); i++) {
        vxs_grid *grid = NULL;
        CHECK_OK(read_text("a.nrrd", files[i], &grid));
        check_values(grid);
    }
}

#define PLACED(fields) RAW fields "\n\n" VALUES
#define DIRECTIONS "space directions: (1,0,0) ( 0, 2, 0 ) (0,0,3)\nspace origin: (4,5,6)\n"

static void nrrd_is_placed_in_ras_millimetres(void)
{
    static const struct {
        const char *file;
        double sides[3], origin[3];
    } cases[] = {
        {PLACED(DIRECTIONS "space: RAS"), {1, 2, 3}, {4, 5, 6}},
        {PLACED(DIRECTIONS "space: left-posterior-superior"), {-1, -2, 3}, {-4, -5, 6}},
        {PLACED(DIRECTIONS "space: LAS"), {-1, 2, 3}, {-4, 5, 6}},
        {PLACED(DIRECTIONS "space dimension: 3\nspace units: \"m\" \"cm\" \"mm\""),
         {1000, 20, 3},
         {4000, 50, 6}},
        {PLACED("spacings: 2 NaN -4"), {2, 1, -4}, {0, 0, 0}},
        {PLACED("spacings: 2 2 2\naxis mins: 1 1 1\ncenters: cell node ???"), {2, 2, 2}, {2, 1, 2}},
        {PLACED("axis mins: 0 0 0\naxis maxs: 8 8 8\ncenterings: cell cell node"),
         {4, 8, 8},
         {2, 4, 0}},
    };
    test_enter_folder();
    for (size_t i = 0; i < TEST_COUNT(cases); i++) {
        vxs_grid *grid = NULL;
        CHECK_OK(read_text("a.nrrd", cases[i].file, &grid));
        const vxs_transform *transform = test_grid_desc(grid).transform;
        for (int axis = 0; axis < 3; axis++) {
            CHECK_EXACT(transform->matrix[axis][axis], cases[i].sides[axis]);
            CHECK_EXACT(transform->matrix[axis][3], cases[i].origin[axis]);
        }
    }
    vxs_grid *grid = NULL;
    CHECK_ERROR(read_text("a.nrrd", PLACED("spacings: 1 0 1"), &grid), VXS_ERROR_FORMAT,
                "give a voxel size");
    CHECK_OK(
        read_path("a.nrrd", &SIZED(vxs_read_options, .voxel_size = (double[]){1, 1, 1}), &grid));
    check_values(grid);
}

typedef struct refusal {
    const char *text;
    vxs_status status;
    const char *words;
} refusal;

static void bad_nrrd_headers_are_refused(void)
{
    static const refusal cases[] = {
        {START "\n" VALUES, VXS_ERROR_FORMAT, "no field \"encoding\""},
        {START "encoding: r", VXS_ERROR_FORMAT, "truncated"},
        {START "encoding: bzip2\n\n" VALUES, VXS_ERROR_UNSUPPORTED, "bzip2"},
        {"NRRD0004\ntype: short\ndimension: 2\nsizes: 1 1\nencoding: raw\n\nab", VXS_ERROR_FORMAT,
         "no field \"endian\""},
        {PLACED("spaceings: 1 1 1"), VXS_ERROR_FORMAT, "no field \"spaceings\""},
        {PLACED("sizes: 1 1 1"), VXS_ERROR_FORMAT, "repeated"},
        {PLACED("spacings: 1 1"), VXS_ERROR_FORMAT, "2 entries, not 3"},
        {PLACED("spacings: 0,5 1 1"), VXS_ERROR_FORMAT, "\"0,5\" is not a number"},
        {PLACED("space origin: (0,5,1,5,2,5)"), VXS_ERROR_FORMAT, "not a vector"},
        {PLACED("space: RAST"), VXS_ERROR_UNSUPPORTED, "RAST"},
        {"NRRD0004\ntype: uchar\ndimension: 4\nsizes: 1 1 2 2\nkinds: space space list time\n"
         "encoding: raw\n\n" VALUES,
         VXS_ERROR_UNSUPPORTED, "one too many"},
        {PLACED("measurement frame: (1,0,0) (1,0,0) (0,0,1)"), VXS_ERROR_FORMAT, "span space"},
        {PLACED("line skip: 1000000000000"), VXS_ERROR_FORMAT, "truncated"},
        {RAW "data file: LIST\na.raw\n", VXS_ERROR_UNSUPPORTED, "list of files"},
        {RAW "data file: %d.raw 1 2 1\n", VXS_ERROR_UNSUPPORTED, "series of files"},
        {START "encoding: text\n\n1,5 2,5 3,5 4,5", VXS_ERROR_FORMAT, "more numbers"},
        {START "encoding: text\n\n1 2 x 4", VXS_ERROR_FORMAT, "\"x\" is not a number"},
        {START "encoding: gzip\n\n" VALUES, VXS_ERROR_FORMAT, "bad gzip data"},
        {"NRRD0004\ntype: uchar\ndimension: 3\nsizes: 20 20 20\nencoding: gzip\n\n" VALUES,
         VXS_ERROR_FORMAT, "declares 20 x 20 x 20"},
    };
    test_enter_folder();
    for (size_t i = 0; i < TEST_COUNT(cases); i++) {
        vxs_grid *grid = NULL;
        CHECK_ERROR(read_text("a.nrrd", cases[i].text, &grid), cases[i].status, cases[i].words);
    }
}

static void a_data_file_must_lie_under_its_header(void)
{
    test_enter_folder();
    CHECK(mkdir("in", S_IRWXU) == 0 && mkdir("in/below", S_IRWXU) == 0);
    test_save("in.raw", VALUES, 4);
    test_save("in/below/a b.raw", VALUES, 4);
    CHECK(symlink("../in.raw", "in/link.raw") == 0);
    static const char allowed[] = RAW "\ndata file: below/a b.raw";
    vxs_grid *grid = NULL;
    CHECK_OK(read_text("in/a.nhdr", allowed, &grid));
    check_values(grid);
    static const refusal cases[] = {
        {RAW "data file: ../in.raw\n", VXS_ERROR_FORMAT, "below the header's folder"},
        {RAW "data file: /no/such.raw\n", VXS_ERROR_FORMAT, "below the header's folder"},
        {RAW "data file: link.raw\n", VXS_ERROR_FORMAT, "below the header's folder"},
        {RAW "data file: below\n", VXS_ERROR_IO, "not a regular file"},
        {RAW "data file: none.raw\n", VXS_ERROR_IO, "\"none.raw\": cannot open"},
        {RAW, VXS_ERROR_FORMAT, "no field \"data file\""}};
    for (size_t i = 0; i < TEST_COUNT(cases); i++) {
        CHECK_ERROR(read_text("in/a.nhdr", cases[i].text, &grid), cases[i].status, cases[i].words);
    }
    vxs_file *file = NULL;
    CHECK_ERROR(vxs_file_open_memory("in/a.nhdr", strlen(allowed), allowed, &file),
                VXS_ERROR_UNSUPPORTED, "in memory");
    static const char *const made[] = {"in/below/a b.raw", "in/below", "in/link.raw", "in/a.nhdr",
                                       "in"};
    for (size_t i = 0; i < TEST_COUNT(made); i++) {
        CHECK(remove(made[i]) == 0);
    }
}

/* The data is size bytes that count up from 1. */
static vxs_status read_npy(const char *dictionary, size_t size, vxs_grid **grid)
{
    test_context("%s", dictionary);
    size_t start = 10 + strlen(dictionary);
    char *bytes = test_alloc(start + size + 1, 1);
    sprintf(bytes, "\x93NUMPY\1%c%c%c%s", 0, (char)strlen(dictionary), 0, dictionary);
    for (size_t i = 0; i < size; i++) {
        bytes[start + i] = (char)(i + 1);
    }
    test_save("a.npy", bytes, start + size);
    return read_path("a.npy", NULL, grid);
}

#define SHAPED(shape) "{'descr': '|u1', 'fortran_order': False, 'shape': " shape "}"

static void npy_headers_are_checked(void)
{
    test_enter_folder();
    vxs_grid *grid = NULL;
    CHECK_OK(read_npy("{\"shape\":(2L,1L,2L,),\"fortran_order\":True,\"descr\":\"u1\"}", 4, &grid));
    check_values(grid);
    static const refusal cases[] = {
        {SHAPED("(4,)"), VXS_ERROR_UNSUPPORTED, "1-dimensional"},
        {SHAPED("(1, 1, 1, 1, 4)"), VXS_ERROR_UNSUPPORTED, "5-dimensional"},
        {SHAPED("(1, 1, 1, 70000)"), VXS_ERROR_FORMAT, "70000 volumes"},
        {SHAPED("(2, 0, 2)"), VXS_ERROR_FORMAT, "an axis of 0 voxels"},
        {SHAPED("(2, -1, 2)"), VXS_ERROR_FORMAT, "at byte 64: expected the rest of the shape"},
        {SHAPED("(1073741824, 1073741824, 16)"), VXS_ERROR_FORMAT, "cannot hold"},
        {"{'descr': '|u1', 'shape': (2, 1, 2)}", VXS_ERROR_FORMAT, "fortran_order"},
        {"{'descr': [('a', '<f4')]}", VXS_ERROR_UNSUPPORTED, "structured"},
        {"{'descr': '|O', 'fortran_order': False, 'shape': (1, 1, 1)}", VXS_ERROR_UNSUPPORTED,
         "\"|O\""}};
    for (size_t i = 0; i < TEST_COUNT(cases); i++) {
        CHECK_ERROR(read_npy(cases[i].text, 4, &grid), cases[i].status, cases[i].words);
    }
    CHECK_ERROR(read_npy(SHAPED("(1, 1, 200000)"), 200000, &grid), VXS_ERROR_UNSUPPORTED,
                "long and thin");
}

static void the_memory_limit_stops_a_read_early(void)
{
    test_enter_folder();
    vxs_grid *grid = NULL;
    CHECK_OK(read_npy(SHAPED("(512, 512)"), (size_t)512 * 512, &grid));
    vxs_device_mesh_options options =
        SIZED(vxs_device_mesh_options, .backend = VXS_BACKEND_CPU, .max_memory = 3 << 20);
    CHECK_ERROR(
        vxs_file_read_grid(test_open("a.npy"), 0, test_make_device_mesh(&options), NULL, &grid),
        VXS_ERROR_MEMORY, "after its first 2304 leaves");
}

TEST_MAIN(TEST_PLAIN(the_memory_limit_stops_a_read_early),
          TEST_PLAIN(nrrd_is_read_however_it_is_spelt),
          TEST_PLAIN(nrrd_is_placed_in_ras_millimetres), TEST_PLAIN(bad_nrrd_headers_are_refused),
          TEST_PLAIN(a_data_file_must_lie_under_its_header), TEST_PLAIN(npy_headers_are_checked))
