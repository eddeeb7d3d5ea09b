/* Offsets, and the shell, opening and closing that are made of them. An offset seeds the surface,
 * then repeatedly extends the distances ahead of it and subtracts up to 2.9 voxels, and finally
 * redistances. The first seeding makes it right for inputs that are not distances, and the last for
 * parts of the surface that collide. */
#include "base/options.h"
#include "field/grow.h"
#include "field/redistance.h"

/* The band's width while sliding, the most that it slides at once, and how far beyond the final
 * surface distances must be known for that surface to be seeded. All are in voxels. */
static const double SLIDING_BAND = 3;
static const double LONGEST_SLIDE = 2.9;
static const double SEED_MARGIN = 2;

/* Progress through one of a call's offsets. */
typedef struct progress_range {
    const vxs_progress *progress;
    double start, share;
} progress_range;

static vxs_status check_growth(const vxs_grid *grid, double voxels)
{
    bool grows = false;
    int32_t reach = (int32_t)VXSI_MIN(voxels, INT32_MAX);
    /* Even a speck becomes a sphere of that radius, with a band that is a leaf thick. */
    uint64_t bytes = vxsi_size_product((uint64_t)reach * (uint64_t)reach, sizeof(float) * 12 * 8);
    VXSI_TRY(vxsi_check_growth(grid, (vxs_coord){reach, reach, reach},
                               voxels > INT32_MAX ? 0 : bytes, &grows));
    return grows && voxels > INT32_MAX ? vxsi_fail_beyond_range() : VXS_OK;
}

/* Replaces the grid, whose tiles are plain. Its values need not be distances. */
static vxs_status offset(vxs_grid **grid, double voxels, progress_range reporting)
{
    float background = vxsi_background_of(*grid);
    double voxel = vxsi_voxel_of(*grid);
    double distance = fabs(voxels);
    VXSI_TRY(voxels > 16 ? check_growth(*grid, voxels) : VXS_OK);
    VXSI_TRY(distance > 0 ? vxsi_band_seed(grid, (float)(SLIDING_BAND * voxel)) : VXS_OK);

    /* Behind the surface, a long slide leaves enough known distances; a short one does not. */
    vxsi_side ahead = voxels < 0 ? VXSI_INSIDE : VXSI_OUTSIDE;
    vxsi_extension extension = {.side = distance < SEED_MARGIN ? VXSI_BOTH_SIDES : ahead,
                                .extra_passes = 1};
    double moved = 0;
    double known = 0; /* ahead of the surface */
    while (vxsi_leaf_count((*grid)->topology) && distance > 0) {
        VXSI_TRY(vxsi_progress_report(reporting.progress,
                                      reporting.start + reporting.share * moved / distance));
        double needed = distance - moved + SEED_MARGIN;
        extension.voxels = VXSI_MIN(needed, SLIDING_BAND) - known;
        VXSI_TRY(vxsi_band_extend(grid, extension));
        bool last = needed <= SLIDING_BAND;
        double slide = VXSI_MIN(distance - moved, LONGEST_SLIDE);
        extension.shift = (float)copysign(slide * voxel, voxels);
        moved += slide;
        known = SLIDING_BAND - slide;
        if (last) {
            VXSI_OWNED(vxs_array) leaf_marks = NULL;
            VXSI_TRY(vxsi_band_trim(*grid, (vxsi_trimming){.shift = extension.shift}, &leaf_marks));
            break;
        }
    }
    /* Where parts of the surface have collided, what lies behind it is no longer a distance. */
    VXSI_TRY(vxsi_band_rebuild(grid, background));
    return vxsi_progress_report(reporting.progress, reporting.start + reporting.share);
}

typedef enum morphology { OFFSET, SHELL, OPEN, CLOSE } morphology;

static vxs_status offset_copy(const vxs_grid *grid, double voxels, progress_range reporting,
                              vxs_grid **result)
{
    VXSI_TRY(vxsi_band_prepare(grid, 0, result));
    return offset(result, voxels, reporting);
}

static vxs_status shell(const vxs_grid *grid, double thickness, const vxs_shell_options *options,
                        vxs_grid **result)
{
    VXSI_REQUIRE((unsigned)options->side <= VXS_SHELL_BOTH, "unknown side");
    VXSI_REQUIRE(thickness > 0, "the thickness must be positive");
    double outward = options->side == VXS_SHELL_IN    ? 0
                     : options->side == VXS_SHELL_OUT ? thickness
                                                      : thickness / 2;
    VXSI_OWNED(vxs_grid) outer = NULL;
    VXSI_OWNED(vxs_grid) inner = NULL;
    VXSI_TRY(offset_copy(grid, outward, (progress_range){&options->progress, 0, 0.5}, &outer));
    VXSI_TRY(offset_copy(grid, outward - thickness, (progress_range){&options->progress, 0.5, 0.5},
                         &inner));
    VXSI_TRY(vxs_level_set_combine(outer, inner, VXS_CSG_DIFFERENCE, NULL, result));
    if (vxsi_leaf_count(grid->topology) && !vxsi_leaf_count(inner->topology)) {
        vxsi_warn(grid->topology->devices,
                  "a wall of %g voxels fills the whole solid, so nothing was hollowed", thickness);
    }
    return VXS_OK;
}

static vxs_status reshape(const vxs_grid *grid, morphology kind, vxs_length length,
                          const vxs_shell_options *options, vxs_grid **result)
{
    static const char *const names[] = {"an offset", "a shell", "opening", "closing"};
    static const char *const lengths[] = {"the distance", "the thickness", "the radius",
                                          "the radius"};
    VXSI_ENTER_GRID(grid);
    double voxels = 0;
    VXSI_TRY(vxsi_require_cubic_level_set(grid, names[kind]));
    VXSI_TRY(vxsi_length_in_voxels(grid, length, lengths[kind], &voxels));
    VXSI_OWNED(vxs_grid) shaped = NULL;
    if (kind == SHELL) {
        VXSI_TRY(shell(grid, voxels, options, &shaped));
    } else if (kind == OFFSET) {
        VXSI_TRY(offset_copy(grid, voxels, (progress_range){&options->progress, 0, 1}, &shaped));
    } else {
        VXSI_REQUIRE(voxels >= 0, "the radius must not be negative");
        voxels = kind == OPEN ? -voxels : voxels;
        VXSI_TRY(offset_copy(grid, voxels, (progress_range){&options->progress, 0, 0.5}, &shaped));
        VXSI_TRY(offset(&shaped, -voxels, (progress_range){&options->progress, 0.5, 0.5}));
    }
    if (voxels < 0 && vxsi_leaf_count(grid->topology) && !vxsi_leaf_count(shaped->topology)) {
        vxsi_warn(grid->topology->devices,
                  "%s of %g voxels consumed the whole object, and left an empty grid", names[kind],
                  kind == OFFSET ? voxels : -voxels);
    }
    if (kind == SHELL && voxels < sqrt(3)) {
        vxsi_warn(
            grid->topology->devices,
            "a wall of %g voxels can pass between them, and may have holes; use smaller voxels",
            voxels);
    }
    VXSI_MOVE(*result, shaped);
    return VXS_OK;
}

static vxs_status reshape_solid(const vxs_grid *grid, morphology kind, vxs_length length,
                                const vxs_offset_options *options, vxs_grid **result)
{
    VXSI_CLEAR_OUTPUT(result);
    vxs_offset_options ours;
    VXSI_TRY(VXSI_STRUCT_IN(ours, options));
    return reshape(grid, kind, length, &(vxs_shell_options){.progress = ours.progress}, result);
}

vxs_status vxs_level_set_offset(const vxs_grid *grid, vxs_length distance,
                                const vxs_offset_options *options, vxs_grid **result)
{
    return reshape_solid(grid, OFFSET, distance, options, result);
}

vxs_status vxs_level_set_shell(const vxs_grid *grid, vxs_length thickness,
                               const vxs_shell_options *options, vxs_grid **result)
{
    VXSI_CLEAR_OUTPUT(result);
    vxs_shell_options ours;
    VXSI_TRY(VXSI_STRUCT_IN(ours, options));
    return reshape(grid, SHELL, thickness, &ours, result);
}

vxs_status vxs_level_set_open(const vxs_grid *grid, vxs_length radius,
                              const vxs_offset_options *options, vxs_grid **result)
{
    return reshape_solid(grid, OPEN, radius, options, result);
}

vxs_status vxs_level_set_close(const vxs_grid *grid, vxs_length radius,
                               const vxs_offset_options *options, vxs_grid **result)
{
    return reshape_solid(grid, CLOSE, radius, options, result);
}
