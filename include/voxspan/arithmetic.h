/* Arithmetic on float grids, voxel by voxel: between two grids, or by an expression. */
#ifndef VOXSPAN_ARITHMETIC_H
#define VOXSPAN_ARITHMETIC_H

#include <voxspan/grid.h>

VXS_BEGIN_DECLS

typedef enum vxs_arithmetic {
    VXS_ARITHMETIC_ADD = 0,
    VXS_ARITHMETIC_MULTIPLY = 1,
    VXS_ARITHMETIC_MIN = 2, /* these two give NaN if either value is NaN */
    VXS_ARITHMETIC_MAX = 3
} vxs_arithmetic;

typedef struct vxs_arithmetic_options {
    size_t struct_size;
    vxs_progress progress;
    vxs_edge edge;
} vxs_arithmetic_options;

/* Applies the operation to the two grids' values at every coordinate, active or not. A voxel is
 * active where either grid's is, and tiles stay tiles unless the other grid has leaves there. The
 * grids must have equal numbers of channels, unless one is a scalar, which is applied to each
 * channel of the other. Both or neither are staggered. b first goes through vxs_grid_resample if
 * its transform differs. Before a sum, a level set's band is widened, as in vxs_grid_calculate, if
 * the result could change sign beyond it.
 *
 * The result has a's name, transform and metadata. The minimum or maximum of two level sets with
 * equal backgrounds is a level set; any other result of a level set has no class. */
VXS_API vxs_status vxs_grid_combine(const vxs_grid *a, const vxs_grid *b, vxs_arithmetic operation,
                                    const vxs_arithmetic_options *options, vxs_grid **result);

/* A compiled expression, such as "v > 0 ? sqrt(v) * sin(x) : 0". docs/toolbox.md has the language.
 * It never changes, so grids and threads may share it. */
typedef struct vxs_expression vxs_expression;

enum {
    VXS_MAX_EXPRESSION_LENGTH = 4096, /* characters */
    VXS_MAX_EXPRESSION_NESTING = 32,
    VXS_MAX_EXPRESSION_GRIDS = 8,
    VXS_MAX_EXPRESSION_OPERATIONS = 256 /* for each channel, once constants are folded */
};

/* Compiles UTF-8 text. A syntax error is VXS_ERROR_ARGUMENT, with a message that begins with its
 * column, in characters from 1. column, if not NULL, receives that number, or else 0. */
VXS_API vxs_status vxs_expression_compile(const char *text, uint32_t *column,
                                          vxs_expression **expression);

/* What an expression may read besides v and the position. */
typedef struct vxs_expression_scope {
    size_t struct_size;
    const vxs_grid *const *grids; /* each is a variable of its name, and also @0, @1 and so on */
    size_t grid_count;
    bool has_frame; /* or else the variable frame is an error */
    double frame;
    bool
        is_open; /* any name may be a grid's. This only checks the text: the result cannot be run */
} vxs_expression_scope;

/* The same within a scope, which may be NULL. The expression keeps a reference to each grid that it
 * names. Those hold scalars or vectors of any numeric type, and are read as floats. */
VXS_API vxs_status vxs_expression_compile_in(const char *text, const vxs_expression_scope *scope,
                                             uint32_t *column, vxs_expression **expression);

/* Frees it. Grids calculated with it are not affected. */
VXS_API void vxs_expression_release(vxs_expression *expression);

/* Whether it reads v. */
VXS_API bool vxs_expression_reads_value(const vxs_expression *expression);

/* How many grids it reads by name. */
VXS_API uint32_t vxs_expression_grid_count(const vxs_expression *expression);

/* The number of channels in the result, for an input with that many; 0 if the expression does not
 * apply to such an input. */
VXS_API uint32_t vxs_expression_channels(const vxs_expression *expression, uint32_t channels);

/* Whether vxs_grid_keep can use the expression on such a grid: its result is a scalar. */
VXS_API bool vxs_expression_is_condition(const vxs_expression *expression, uint32_t channels);

/* Gives the active voxels the expression's values. Inactive voxels keep their values; if the number
 * of channels changes, they and the background become 0. Active tiles become leaves if the
 * expression reads a position or another grid, which is sampled at each voxel. A level set loses
 * its class, and the device mesh's warn function is called.
 *
 * If the expression changes a sign at the edge of a level set's band, the band is first widened
 * until it holds the result's surface, and the inactive values on each side take the result's sign
 * there, or a comparison's 0 or 1. A surface that needs over 128 more voxels is
 * VXS_ERROR_ARGUMENT. */
VXS_API vxs_status vxs_grid_calculate(const vxs_grid *grid, const vxs_expression *expression,
                                      const vxs_arithmetic_options *options, vxs_grid **result);

/* A new grid of that name from the grids that the expression reads. v is the given grid, whose
 * transform the result takes. It may be NULL if the expression names a grid and does not read v.
 * The transform is then the finest of the scans', or else of the grids that are not level sets, or
 * else of all. The other grids go through vxs_grid_resample.
 *
 * With one grid to read, this is vxs_grid_calculate on it. With several, a voxel is active where
 * any of theirs is, and inactive voxels and the background are computed too. They are 0 if the
 * background would not be finite, or would vary with the position. Level sets' bands are first
 * widened until the result's sign no longer depends on their width. */
VXS_API vxs_status vxs_grid_calculate_new(const vxs_grid *grid, const vxs_expression *expression,
                                          const char *name, const vxs_arithmetic_options *options,
                                          vxs_grid **result);

/* Keeps the active voxels at which the expression is not 0. All others become inactive background,
 * and empty leaves are removed. Tiles and classes are treated as in vxs_grid_calculate. */
VXS_API vxs_status vxs_grid_keep(const vxs_grid *grid, const vxs_expression *expression,
                                 const vxs_arithmetic_options *options, vxs_grid **result);

typedef struct vxs_implicit_options {
    size_t struct_size;
    vxs_progress progress;
    double voxel_size;     /* required, so the options may not be NULL */
    double band;           /* voxels on each side of the surface, more than 1; 0: three */
    double min[3], max[3]; /* a box in the world, which cuts the solid off */
} vxs_implicit_options;

/* The level set of the solid in which an expression of the position is below 0. The expression need
 * not be a distance. NaN is outside. The grid is named "implicit". */
VXS_API vxs_status vxs_level_set_from_expression(vxs_device_mesh *device_mesh,
                                                 const vxs_expression *expression,
                                                 const vxs_implicit_options *options,
                                                 vxs_grid **grid);

VXS_END_DECLS

#endif
