#include "specimens.h"

/* It reaches into a second leaf, and every third voxel is background. */
static vxs_grid *small_box(vxs_device_mesh *device_mesh, vxs_grid_desc desc)
{
    desc.struct_size = sizeof desc;
    test_model *model = test_model_create(&desc);
    vxs_box box = {{0, 0, 0}, {8, 1, 2}};
    test_random random = {1};
    for (size_t i = 0; i < test_box_volume(box); i++) {
        if (i % 3 != 1) {
            test_model_set(model, test_box_coord(box, i),
                           test_model_random_values(model, &random, 1), true);
        }
    }
    return test_model_grid(model, device_mesh);
}

static void append_values(specimen *to, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        APPEND(to, uint8_t, (uint8_t)(i % 5));
    }
}

static void add_npy(specimens *list, uint8_t version, const char *dictionary, size_t size)
{
    specimen *added = add_specimen(list, "foreign.npy");
    APPEND_TEXT(added, "\x93NUMPY");
    APPEND(added, uint8_t, version, 0);
    append_bytes(added, &(uint32_t){(uint32_t)strlen(dictionary)}, version == 1 ? 2 : 4);
    append_bytes(added, dictionary, strlen(dictionary));
    append_values(added, size);
}

static void add_nrrd(specimens *list, const char *text, size_t size, bool ends_anywhere)
{
    specimen *added = add_specimen(list, "foreign.nrrd");
    append_bytes(added, text, strlen(text));
    append_values(added, size);
    added->shortest = ends_anywhere ? added->bytes.size - 1 : 0;
}

static void add_foreign_npy_and_nrrd(specimens *list)
{
    add_npy(list, 1, "{'descr': '>u2', 'fortran_order': True, 'shape': (2, 9, 2, 3), }\n", 216);
    add_npy(list, 2, "{\"shape\":(3L,2L),\"fortran_order\":False,\"descr\":\"|i1\"}", 6);
    add_npy(list, 3, "{'descr': '=u8', 'fortran_order': True, 'shape': (1, 2, 9, 1)}", 144);
    add_nrrd(list,
             "NRRD0001\r\n# a\r\ntype: unsigned short\r\ndimension: 4\r\nsizes: 2 2 3 2\r\n"
             "kinds: space space RGB-color space\r\nendian: big\r\nencoding: raw\r\nkey:=value\r\n"
             "axis mins: 0 1 nan nan\r\naxis maxs: 2 3 nan 4\r\ncenters: node cell ??? cell\r\n"
             "units: \"cm\" \"m\" \"\" \"um\"\r\nline skip: 1\r\nbyte skip: 2\r\n\r\nskipped\n",
             50, false);
    add_nrrd(list,
             "NRRD0004\ntype: int8\ndimension: 2\nsizes: 9 2\nspace: RAS\nencoding: raw\n"
             "space directions: (1,0,0) (0, 2, 1)\nspace units: \"nm\" \"nm\" \"nm\"\n"
             "byte skip: -1\n\n",
             18, false);
    add_nrrd(list,
             "NRRD0005\ntype: float\ndimension: 3\nsizes: 2 2 1\nspacings: 1 -2 nan\n"
             "encoding: text\n\n1.5 nan\n-1e3,7\n",
             0, true);
    add_nrrd(list, "NRRD0005\ntype: long long\ndimension: 2\nsizes: 1 2\nencoding: ascii\n\n-9 7\n",
             0, true);
}

static void add_foreign_vol(specimens *list)
{
    for (uint32_t encoding = 2; encoding <= 3; encoding++) {
        specimen *added = add_specimen(list, "foreign.vol");
        APPEND_TEXT(added, "VOL\3");
        APPEND(added, uint32_t, encoding, 2, 1, 9, encoding == 2 ? 1 : 3);
        APPEND(added, float, 0, 0, 0, 1, 1, 1);
        append_values(added, 18 * encoding);
    }
}

#ifdef HAVE_NIFTI
static void put_big_endian(specimen *to, size_t offset, size_t size, uint32_t number)
{
    for (size_t i = 0; i < size; i++) {
        to->bytes.data[offset + i] = (unsigned char)(number >> 8 * (size - 1 - i));
    }
}

/* Big-endian and scaled, with only a qform. */
static void add_foreign_nifti(specimens *list, uint32_t datatype, uint32_t bits)
{
    enum {
        DIM = 40,
        DATATYPE = 70,
        PIXDIM = 76,
        SLOPE = 112,
        QFORM = 252,
        MAGIC = 344,
        TWO = 1 << 30
    };
    specimen *added = add_specimen(list, "foreign.nii");
    append_bytes(added, test_alloc(352, 1), 352);
    put_big_endian(added, 0, 4, 348);
    for (size_t i = 0; i < 4; i++) {
        put_big_endian(added, DIM + 2 * i, 2, 3);
        put_big_endian(added, PIXDIM + 4 * i, 4, TWO);
    }
    put_big_endian(added, DATATYPE, 4, datatype << 16 | bits);
    put_big_endian(added, SLOPE, 4, TWO);
    put_big_endian(added, QFORM, 2, 1);
    memcpy(added->bytes.data + MAGIC, "n+1", 4);
    append_values(added, 27 * bits / 8);
}

static void add_nifti(specimens *list, vxs_grid *turned)
{
    /* Only version 2 holds so long a side. */
    test_model *model = test_model_create(NULL);
    test_model_set(model, (vxs_coord){0, 0, 0}, &(float){1}, true);
    test_model_set(model, (vxs_coord){INT16_MAX, 0, 0}, &(float){2}, true);
    vxs_grid *line = test_model_grid(model, list->device_mesh);
    add_written(list, "two.nii", MAKE_GRID(vxs_grid_cast, line, VXS_TYPE_UINT8, NULL), NULL,
                (vxs_write_options){0});
    add_written(list, "one.nii", turned, NULL, (vxs_write_options){0})->typical = true;
    add_written(list, "one.nii.gz", turned, NULL, (vxs_write_options){0})->typical = true;
    add_foreign_nifti(list, 4, 16);
    add_foreign_nifti(list, 128, 24);
}
#endif

static void add_text(specimens *list, const char *suffix, const char *text, size_t size)
{
    specimen *added = add_specimen(list, suffix);
    append_bytes(added, text, strlen(text));
    append_values(added, size);
}

/* Its first volume, as a scan with keys, labels and a unit. */
static vxs_grid *described_scan(specimens *list)
{
    add_text(list, "layers.nrrd",
             "NRRD0005\ntype: uint32\ndimension: 4\nsizes: 2 3 2 2\nkinds: list space space space\n"
             "space: RAS\nspace directions: none (1,0,0) (0,1,0) (0,0,2)\nspace origin: (1,2,4)\n"
             "space units: \"um\" \"um\" \"um\"\ncontent: cells\nendian: little\nencoding: raw\n"
             "Segment0_Layer:=0\nSegment0_Extent:=0 1 0 1 0 1\nSegment1_Layer:=1\n\n",
             96);
    vxs_file *file = NULL;
    vxs_grid *grid = NULL;
    CHECK_OK(vxs_file_open_memory("a.nrrd", list->last->bytes.size, list->last->bytes.data, &file));
    vxs_status status = vxs_file_read_grid(file, 0, list->device_mesh, NULL, &grid);
    vxs_file_release(file);
    CHECK_OK(status);
    return test_own_grid(grid);
}

static void add_metaimage_and_mrc(specimens *list, vxs_grid *scan, vxs_grid *plain)
{
    add_written(list, "series.mha", scan, scan, (vxs_write_options){.codec = VXS_CODEC_ZIP})
        ->typical = true;
    add_written(list, "plain.mha", plain, NULL, (vxs_write_options){0});
    add_text(list, "foreign.mha",
             "NDims = 2\r\nDimSize = 3 2\r\nElementNumberOfChannels = 2\r\nElementSize = 1 2\r\n"
             "ElementByteOrderMSB = True\r\nElementType = MET_SHORT\r\nElementDataFile = LOCAL\r\n",
             24);
    vxs_grid *bytes = MAKE_GRID(vxs_grid_cast, scan, VXS_TYPE_INT8, NULL);
    add_written(list, "series.mrc", bytes, bytes, (vxs_write_options){0})->typical = true;
    add_written(list, "plain.mrc.gz", plain, NULL, (vxs_write_options){0});
}

#ifdef HAVE_TIFF
/* One page of 3 x 2 pixels with two planar samples of 4 bits, in tiles packed by PackBits. */
static void add_foreign_tiff(specimens *list)
{
    static const uint32_t tags[][3] = {
        {256, 1, 3},          {257, 1, 2}, {258, 1, 4},  {259, 1, 32773}, {262, 1, 1},
        {277, 1, 2},          {284, 1, 2}, {322, 1, 16}, {323, 1, 16},    {324, 2, 146 | 148 << 16},
        {325, 2, 2 | 2 << 16}};
    specimen *added = add_specimen(list, "foreign.tif");
    APPEND(added, uint16_t, 'I' << 8 | 'I', 42, 8, 0, TEST_COUNT(tags));
    for (size_t i = 0; i < TEST_COUNT(tags); i++) {
        APPEND(added, uint32_t, tags[i][0] | 3 << 16, tags[i][1], tags[i][2]);
    }
    APPEND(added, uint8_t, 0, 0, 0, 0, 0x81, 0x12, 0x81, 0x30);
}

static void add_tiff(specimens *list, vxs_grid *scan, vxs_grid *plain)
{
    vxs_write_options zip = {.codec = VXS_CODEC_ZIP};
    add_written(list, "imagej.tif", scan, scan, zip)->typical = true;
    add_written(list, "series.ome.tif", scan, scan, (vxs_write_options){0})->typical = true;
    /* ImageJ's planes can be found from the first page alone. */
    add_written(list, "plain.tif", plain, NULL, (vxs_write_options){0})->shortest = 1;
    add_written(list, "big.btf", plain, NULL, zip);
    add_foreign_tiff(list);
}
#endif

void add_dense_specimens(specimens *list)
{
    static const char *const suffixes[] = {"type.npy", "type.nrrd",
#ifdef HAVE_NIFTI
                                           "type.nii"
#endif
    };
    vxs_device_mesh *device_mesh = list->device_mesh;
    vxs_write_options plain = {.codec = VXS_CODEC_NONE};
    for (const vxs_grid_desc *type = specimen_types; type->channels; type++) {
        vxs_grid *box = small_box(device_mesh, *type);
        for (size_t i = 0; i < TEST_COUNT(suffixes); i++) {
            add_written(list, suffixes[i], box, NULL, plain)->typical =
                i < 2 && type == specimen_types;
        }
        if (type->type == VXS_TYPE_FLOAT) {
            add_written(list, "type.vol", box, NULL, plain)->typical = type == specimen_types;
        }
    }
    vxs_grid *turned = small_box(device_mesh, (vxs_grid_desc){.transform = &specimen_transform});
    add_written(list, "gzip.nrrd", turned, NULL, (vxs_write_options){.codec = VXS_CODEC_ZIP})
        ->typical = true;
    add_foreign_npy_and_nrrd(list);
    add_foreign_vol(list);
    vxs_grid *scan = described_scan(list), *upright = small_box(device_mesh, (vxs_grid_desc){0});
    add_written(list, "series.nrrd", scan, scan, (vxs_write_options){0})->typical = true;
    add_metaimage_and_mrc(list, scan, upright);
#ifdef HAVE_NIFTI
    add_nifti(list, turned);
    add_written(list, "series.nii", scan, scan, plain)->typical = true;
#endif
#ifdef HAVE_TIFF
    add_tiff(list, scan, upright);
#endif
}
