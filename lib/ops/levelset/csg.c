/* Constructive solid geometry on level sets: a union is the minimum of two distances, and the other
 * operations follow by negation. All operands are first brought into the first one's index space.
 *
 * A blend is the quadratic smooth minimum, limited to where a ball of twice the blend's radius
 * cannot reach. Alone, that minimum would also swell faces that lie flush.
 *
 * Many solids are united sharply in one pass, and a difference takes such a union from the first.
 * Anything else goes by pairs, in a balanced tree so that no part is copied over and over. */
#include "ops/levelset/csg.h"

#include "base/options.h"
#include "field/redistance.h"
#include "ops/levelset/conform.h"
#include "ops/levelset/offset.h"

#include <stdio.h>

/* In blends. Farther than this from either surface, the smooth minimum is the plain one. */
static const float SEAM_RADIUS = 1.25F;

/* The part near the seam of the smooth union of the operands, or of their complements. */
static vxs_status combine_smoothly(const vxs_grid *a, const vxs_grid *b, vxs_csg operation,
                                   double blend, vxs_grid **result)
{
    double band = vxsi_band_voxels(a) + (double)SEAM_RADIUS * blend + 1;
    VXSI_OWNED(vxs_grid) first = NULL;
    VXSI_OWNED(vxs_grid) second = NULL;
    VXSI_TRY(vxsi_band_prepare(a, band, &first));
    VXSI_TRY(vxsi_band_prepare(b, band, &second));
    float width = (float)(blend * vxsi_voxel_of(a));
    VXSI_TRY(vxsi_blend_leaves(first, second, operation, width,
                               SEAM_RADIUS * width + (float)vxsi_voxel_of(a), result));
    VXSI_TRY(vxsi_band_set_background(*result, vxsi_background_of(a)));
    VXSI_TRY(vxsi_band_prune(result, true));
    return vxsi_band_remeasure(result, vxsi_background_of(a));
}

/* Adds a fillet to a union: what both the smooth union and the closing hold. The other operations
 * are unions of complements, so they lose one. */
static vxs_status round_seam(const vxs_grid *a, const vxs_grid *b, vxs_csg operation, double blend,
                             vxs_grid **sharp)
{
    bool adds = operation == VXS_CSG_UNION;
    VXSI_OWNED(vxs_grid) smooth = NULL;
    VXSI_OWNED(vxs_grid) rolled = NULL;
    VXSI_OWNED(vxs_grid) fillet = NULL;
    VXSI_OWNED(vxs_grid) blended = NULL;
    VXSI_TRY(combine_smoothly(a, b, operation, blend, &smooth));
    VXSI_TRY(vxsi_offset_and_return(*sharp, (adds ? 2 : -2) * blend, NULL, &rolled));
    VXSI_TRY(vxsi_combine_sharply(smooth, rolled, adds ? VXS_CSG_INTERSECTION : VXS_CSG_DIFFERENCE,
                                  &fillet));
    VXSI_TRY(
        vxsi_combine_sharply(*sharp, fillet, adds ? VXS_CSG_UNION : VXS_CSG_DIFFERENCE, &blended));
    vxsi_grid_replace(sharp, &blended);
    return VXS_OK;
}

static vxs_status combine_pair(const vxs_grid *a, const vxs_grid *b, vxs_csg operation,
                               double blend, vxs_grid **result)
{
    VXSI_TRY(vxsi_combine_sharply(a, b, operation, result));
    return blend > 0 ? round_seam(a, b, operation, blend, result) : VXS_OK;
}

/* Solids in one index space. Combining them leaves the result in the first one's place. */
typedef struct solids {
    vxs_grid **grids;
    size_t count;
} solids;

static void release_solids(const solids *all)
{
    for (size_t i = 0; all->grids && i < all->count; i++) {
        vxs_grid_release(all->grids[i]);
    }
    free(all->grids);
}

/* Keeps the result in place of a run of solids. */
static void replace_solids(vxs_grid **grids, size_t count, vxs_grid **result)
{
    for (size_t i = 0; i < count; i++) {
        vxsi_grid_replace(&grids[i], i ? &(vxs_grid *){NULL} : result);
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): each call has half as many */
static vxs_status combine_by_pairs(vxs_grid **grids, size_t count, vxs_csg operation, double blend)
{
    if (count < 2) {
        return VXS_OK;
    }
    size_t half = (size_t)1 << vxsi_highest_bit(count - 1);
    VXSI_OWNED(vxs_grid) both = NULL;
    VXSI_TRY(combine_by_pairs(grids, half, operation, blend));
    VXSI_TRY(combine_by_pairs(grids + half, count - half, operation, blend));
    /* Each of the two is as wide as the very first, but either may be the wider. */
    VXSI_OWNED(vxs_grid) second = NULL;
    VXSI_TRY(vxsi_band_prepare(grids[half], vxsi_band_voxels(grids[0]), &second));
    VXSI_TRY(combine_pair(grids[0], second, operation, blend, &both));
    replace_solids(grids, count, &both);
    return VXS_OK;
}

static vxs_status unite(const vxs_grid *model, vxs_grid **grids, size_t count)
{
    VXSI_OWNED(vxs_grid) united = NULL;
    VXSI_TRY(vxsi_unite_many(model, grids, count, &united));
    replace_solids(grids, count, &united);
    return VXS_OK;
}

static vxs_status combine_solids(const solids *all, vxs_csg operation, double blend)
{
    if (all->count > 2 && operation == VXS_CSG_UNION && blend == 0) {
        return unite(all->grids[0], all->grids, all->count);
    }
    if (all->count > 2 && operation == VXS_CSG_DIFFERENCE) {
        VXSI_TRY(unite(all->grids[0], all->grids + 1, all->count - 1));
        return combine_by_pairs(all->grids, 2, operation, blend);
    }
    return combine_by_pairs(all->grids, all->count, operation, blend);
}

static vxs_status check_operand(const vxs_grid *const *grids, size_t count, size_t i)
{
    char role[48] = "the second level set";
    if (count != 2) {
        snprintf(role, sizeof role, "level set %zu", i + 1);
    }
    VXSI_REQUIRE(grids[i], "%s is NULL", role);
    VXSI_TRY(vxsi_require_level_set(grids[i], "CSG"));
    return i ? vxsi_require_field(grids[0], grids[i], 1, role) : VXS_OK;
}

static vxs_status conform_all(const vxs_grid *const *grids, vxs_csg operation,
                              const vxs_progress *progress, solids *all)
{
    all->grids = vxsi_allocate(all->count, sizeof(vxs_grid *));
    VXSI_TRY(all->grids ? VXS_OK : VXS_ERROR_MEMORY);
    VXSI_TRY(vxsi_band_prepare(grids[0], 0, &all->grids[0]));
    for (size_t i = 1; i < all->count; i++) {
        VXSI_TRY(vxsi_level_set_conform(all->grids[0], grids[i], vxsi_stays_inside_first(operation),
                                        progress, &all->grids[i]));
    }
    return VXS_OK;
}

vxs_status vxs_level_set_combine_all(const vxs_grid *const *grids, size_t count, vxs_csg operation,
                                     const vxs_csg_options *options, vxs_grid **result)
{
    VXSI_CLEAR_OUTPUT(result);
    VXSI_REQUIRE_POINTER(grids);
    VXSI_REQUIRE(count > 0, "CSG needs at least one level set");
    VXSI_ENTER_GRID(grids[0]);
    double blend = 0;
    VXSI_OPTIONS(vxs_csg_options, ours, options);
    VXSI_REQUIRE((unsigned)operation <= VXS_CSG_XOR, "unknown CSG operation");
    for (size_t i = 0; i < count; i++) {
        VXSI_TRY(check_operand(grids, count, i));
    }
    VXSI_TRY(vxsi_length_in_voxels(grids[0], ours.blend, "the blend", &blend));
    VXSI_REQUIRE(blend >= 0, "the blend must not be negative");
    VXSI_REQUIRE(blend == 0 || operation != VXS_CSG_XOR, "xor takes no blend");

    __attribute__((cleanup(release_solids))) solids all = {.count = count};
    VXSI_TRY(vxsi_progress_report(&ours.progress, 0));
    VXSI_TRY(conform_all(grids, operation, &ours.progress, &all));
    VXSI_TRY(vxsi_progress_report(&ours.progress, 0.5));
    VXSI_TRY(combine_solids(&all, operation, blend));
    VXSI_TRY(vxsi_progress_report(&ours.progress, 1));
    VXSI_MOVE(*result, all.grids[0]);
    return VXS_OK;
}

vxs_status vxs_level_set_combine(const vxs_grid *a, const vxs_grid *b, vxs_csg operation,
                                 const vxs_csg_options *options, vxs_grid **result)
{
    VXSI_CLEAR_OUTPUT(result);
    VXSI_REQUIRE_POINTER(a);
    VXSI_REQUIRE_POINTER(b);
    return vxs_level_set_combine_all((const vxs_grid *[]){a, b}, 2, operation, options, result);
}
