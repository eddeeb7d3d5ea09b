/* A sheet is all that lies within half a wall of a surface. The usual formulas for the gyroid and
 * its kin only place that surface: their slope varies, so their own offsets have uneven walls. The
 * true distance repeats with the cell, so it is found once, at the points of a table, by iterating
 * to the closest point from several starts. Only one point in twelve is searched, by symmetry. */
#include "ops/infill/sheets.h"

#include "geometry/bvh.h"
#include "ops/infill/sheets_kernels.h"

/* Between n samples to a cell of c voxels, interpolation errs by about c / n^2 voxels. */
static const double INTERPOLATION_ERROR = 1.0 / 48;

/* In cells. A thicker wall meets itself in creases, which need two samples to a voxel. */
static const double SMOOTH_WALL = 0.26;

enum { LEAST_BITS = 5, MOST_BITS = 8 };

vxs_status vxsi_tabulate_sheet(vxs_device_mesh *devices, vxs_infill pattern, double cell,
                               double wall, uint32_t *bits, vxs_array **table)
{
    double samples = wall > SMOOTH_WALL * cell ? 2 * cell : sqrt(cell / INTERPOLATION_ERROR);
    for (*bits = LEAST_BITS; *bits < MOST_BITS && samples > 1U << *bits;) {
        ++*bits;
    }
    VXSI_TRY(vxsi_array_create(devices, vxsi_shares_leader(1U << 3 * *bits), sizeof(float), table));
    for (int pass = 0; pass < 2; pass++) {
        vxsi_sheet_table_args args = {.pattern = pattern, .bits = *bits};
        vxsi_launch launch =
            VXSI_VARIANT_LAUNCH(pass ? VXSI_KERNEL(mirror_sheet) : VXSI_KERNEL(search_sheet), &args,
                                devices, (*table)->shares);
        vxsi_writes(&launch, &args.table, *table);
        VXSI_TRY(vxsi_run(&launch));
    }
    return vxsi_make_replica(table);
}
