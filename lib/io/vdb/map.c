/* OpenVDB's maps from index space to the world. */
#include "io/message.h"
#include "io/vdb/vdb.h"

#include <math.h>

#define FRUSTUM_MAP "NonlinearFrustumMap"

/* After a scale come four vectors derived from it, which OpenVDB trusts and Voxspan ignores. */
enum { DERIVED_VECTORS = 4 };

typedef struct linear_map {
    const char *name;
    bool general; /* a 4x4 matrix for row vectors; the other fields are then false */
    bool translates;
    bool scales;
    bool uniform;
} linear_map;

/* The writer takes the first that fits. */
static const linear_map linear_maps[] = {
    {"AffineMap", .general = true},
    {"UniformScaleMap", .scales = true, .uniform = true},
    {"ScaleMap", .scales = true},
    {"UniformScaleTranslateMap", .translates = true, .scales = true, .uniform = true},
    {"ScaleTranslateMap", .translates = true, .scales = true},
    {"TranslationMap", .translates = true},
    {"UnitaryMap", .general = true},
};

static vxs_status read_general(vxsi_cursor *cursor, double matrix[3][4])
{
    double stored[4][4];
    VXSI_TRY(VXSI_READ(cursor, stored));
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 4; column++) {
            matrix[row][column] = stored[column][row];
        }
    }
    return VXS_OK;
}

static vxs_status read_aligned(vxsi_cursor *cursor, const linear_map *map, double matrix[3][4])
{
    double translation[3] = {0, 0, 0};
    double scale[3] = {1, 1, 1};
    if (map->translates) {
        VXSI_TRY(VXSI_READ(cursor, translation));
    }
    if (map->scales) {
        VXSI_TRY(VXSI_READ(cursor, scale));
        VXSI_TRY(vxsi_cursor_skip(cursor, DERIVED_VECTORS * sizeof scale));
    }
    for (int axis = 0; axis < 3; axis++) {
        matrix[axis][axis] = scale[axis];
        matrix[axis][3] = translation[axis];
    }
    return VXS_OK;
}

static vxs_status read_linear(vxsi_cursor *cursor, const char *name, double matrix[3][4])
{
    for (size_t i = 0; i < VXSI_COUNT_OF(linear_maps); i++) {
        const linear_map *map = &linear_maps[i];
        if (strcmp(map->name, name) == 0) {
            return map->general ? read_general(cursor, matrix) : read_aligned(cursor, map, matrix);
        }
    }
    return VXSI_FAIL(VXS_ERROR_FORMAT,
                     "its transform has the unknown map type %s, at byte %" PRIu64,
                     vxsi_quote(name).text, cursor->offset - strlen(name));
}

static vxs_status read_frustum(vxsi_cursor *cursor, uint32_t version, vxs_transform *transform)
{
    if (version >= VXSI_VDB_REAL_FRUSTUM_VERSION) {
        return VXSI_READ(cursor, transform->frustum);
    }
    int32_t box[2][3];
    VXSI_TRY(VXSI_READ(cursor, box));
    for (int axis = 0; axis < 3; axis++) {
        transform->frustum.min[axis] = box[0][axis];
        transform->frustum.max[axis] = box[1][axis];
    }
    VXSI_TRY(VXSI_READ(cursor, transform->frustum.taper));
    return VXSI_READ(cursor, transform->frustum.depth);
}

vxs_status vxsi_vdb_read_transform(vxsi_cursor *cursor, uint32_t version, vxs_transform *transform)
{
    *transform = (vxs_transform){.kind = VXS_TRANSFORM_AFFINE};
    uint64_t offset = cursor->offset;
    VXSI_FREED char *name = NULL;
    VXSI_FREED char *nested_name = NULL;
    VXSI_TRY(vxsi_vdb_read_name(cursor, &name));
    if (strcmp(name, FRUSTUM_MAP) == 0) {
        transform->kind = VXS_TRANSFORM_FRUSTUM;
        VXSI_TRY(read_frustum(cursor, version, transform));
        VXSI_TRY(vxsi_vdb_read_name(cursor, &nested_name));
    }
    VXSI_TRY(read_linear(cursor, nested_name ? nested_name : name, transform->matrix));
    return vxsi_vdb_as_damage_at(vxs_transform_check(transform), offset);
}

static const linear_map *simplest_map(const vxs_transform *transform)
{
    const double(*matrix)[4] = transform->matrix;
    bool general = transform->kind == VXS_TRANSFORM_FRUSTUM;
    bool translates = false;
    for (int row = 0; row < 3; row++) {
        general |= matrix[row][(row + 1) % 3] != 0 || matrix[row][(row + 2) % 3] != 0;
        translates |= matrix[row][3] != 0;
    }
    bool uniform = matrix[0][0] == matrix[1][1] && matrix[1][1] == matrix[2][2];
    const linear_map *map = linear_maps;
    while (!general && (map->general || map->translates != translates || map->uniform != uniform)) {
        map++;
    }
    return map;
}

static void put_general(vxsi_bytes *bytes, const double matrix[3][4])
{
    for (int column = 0; column < 4; column++) {
        double stored[4] = {matrix[0][column], matrix[1][column], matrix[2][column], column == 3};
        vxsi_bytes_put(bytes, stored, sizeof stored);
    }
}

static void put_aligned(vxsi_bytes *bytes, const linear_map *map, const double matrix[3][4])
{
    double vectors[1 + DERIVED_VECTORS][3];
    for (int axis = 0; axis < 3; axis++) {
        if (map->translates) {
            VXSI_PUT(bytes, double, matrix[axis][3]);
        }
        double scale = matrix[axis][axis];
        double inverse = 1 / scale;
        vectors[0][axis] = scale;
        vectors[1][axis] = fabs(scale);
        vectors[2][axis] = inverse;
        vectors[3][axis] = inverse * inverse;
        vectors[4][axis] = inverse / 2;
    }
    vxsi_bytes_put(bytes, vectors, sizeof vectors);
}

void vxsi_vdb_put_transform(vxsi_bytes *bytes, const vxs_transform *transform)
{
    _Static_assert(sizeof transform->frustum == 8 * sizeof(double), "the file's box, taper, depth");
    if (transform->kind == VXS_TRANSFORM_FRUSTUM) {
        vxsi_vdb_put_name(bytes, FRUSTUM_MAP);
        vxsi_bytes_put(bytes, &transform->frustum, sizeof transform->frustum);
    }
    const linear_map *map = simplest_map(transform);
    vxsi_vdb_put_name(bytes, map->name);
    if (map->general) {
        put_general(bytes, transform->matrix);
    } else {
        put_aligned(bytes, map, transform->matrix);
    }
}
