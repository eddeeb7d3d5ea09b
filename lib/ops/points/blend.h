/* Zhu and Bridson's surface: the distance to the weighted mean of the particles nearby, less their
 * mean radius ("Animating sand as a fluid", 2005). Each ball here is a particle's reach.
 *
 * An offset is taken in its own particle's reaches. In plain lengths, one large particle would pull
 * the mean away from all the small ones that it reaches, and so eat holes in their liquid.
 *
 * Terms are rounded to integers before they are added, so the order of a list cannot matter. */
#ifndef VXSI_OPS_POINTS_BLEND_H
#define VXSI_OPS_POINTS_BLEND_H

#include "ops/points/balls.h"

/* In radii. With it, the surface lies half a spacing beyond the outer particles. */
#define VXSI_PARTICLE_REACH 4.0F

/* Sums of weights, and of weights times the offset, one less the squared distance, and the reach.
 */
enum { VXSI_WEIGHT, VXSI_OFFSET, VXSI_NEARNESS = VXSI_OFFSET + 3, VXSI_REACH, VXSI_BLEND_SUMS };

typedef struct vxsi_blend {
    uint32_t sums[VXSI_BLEND_SUMS][8][VXSI_LANE_VOXELS];
    float one;    /* what a weight of 1 adds */
    float length; /* the unit of reaches: the greatest one */
} vxsi_blend;

/* The nearest integer to a product below 2^22. A GPU converts floats far more slowly than it adds.
 */
VXSI_FN uint32_t vxsi_rounded_product(float a, float b)
{
    return vxsi_float_bits(fmaf(a, b, 0x1.8p23F)) - 0x4b400000U;
}

/* The voxels of a plane that are handled together: a row, or as many as the lanes. */
#define VXSI_RUN_VOXELS (VXSI_LANES > 8 ? VXSI_LANES : 8U)

/* What is skipped would add 0. */
VXSI_FN void vxsi_blend_particle(vxsi_blend *blend, float x, float y, float z, float reach,
                                 bool has_radii)
{
    const float per_square = 1 / (reach * reach), per_reach = 1 / reach, one = blend->one;
    const float share = reach * (1 / blend->length);
    VXSI_GPU_UNROLL
    for (uint32_t run = 0; run < 64 / VXSI_RUN_VOXELS; run++) {
        uint32_t first_row = run * (VXSI_RUN_VOXELS / 8),
                 last_row = first_row + VXSI_RUN_VOXELS / 8 - 1;
        float gap = vxsi_max(vxsi_max((float)first_row - y, y - (float)last_row), 0);
        float nearest = gap * gap * per_square;
        if (nearest >= 1) {
            continue;
        }
        float across[VXSI_RUN_VOXELS / VXSI_LANES], ys[VXSI_RUN_VOXELS / VXSI_LANES],
            zs[VXSI_RUN_VOXELS / VXSI_LANES];
        VXSI_SIMD
        for (uint32_t i = 0; i < VXSI_RUN_VOXELS / VXSI_LANES; i++) {
            int32_t voxel = (int32_t)(run * VXSI_RUN_VOXELS + i * VXSI_LANES + VXSI_LANE);
            float dy = (float)(voxel >> 3) - y, dz = (float)(voxel & 7) - z;
            across[i] = (dy * dy + dz * dz) * per_square;
            ys[i] = dy * per_reach;
            zs[i] = dz * per_reach;
        }
        VXSI_GPU_UNROLL
        for (int plane = 0; plane < 8; plane++) {
            float dx = (float)plane - x, left = 1 - dx * dx * per_square;
            if (left <= nearest) {
                continue;
            }
            VXSI_SIMD
            for (uint32_t i = 0; i < VXSI_RUN_VOXELS / VXSI_LANES; i++) {
                uint32_t at = run * (VXSI_RUN_VOXELS / VXSI_LANES) + i;
                float nearness = vxsi_max(left - across[i], 0),
                      cube = nearness * nearness * nearness, weight = cube * one;
                blend->sums[VXSI_WEIGHT][plane][at] += vxsi_rounded_product(cube, one);
                blend->sums[VXSI_OFFSET][plane][at] += vxsi_rounded_product(weight, dx * per_reach);
                blend->sums[VXSI_OFFSET + 1][plane][at] += vxsi_rounded_product(weight, ys[i]);
                blend->sums[VXSI_OFFSET + 2][plane][at] += vxsi_rounded_product(weight, zs[i]);
                blend->sums[VXSI_NEARNESS][plane][at] += vxsi_rounded_product(weight, nearness);
                if (has_radii) {
                    blend->sums[VXSI_REACH][plane][at] += vxsi_rounded_product(weight, share);
                }
            }
        }
    }
}

VXSI_FN float vxsi_greatest_reach(const vxsi_listed_balls *listed, uint64_t leaf)
{
    uint64_t most = vxsi_float_bits((float)listed->balls.least_radius);
    for (uint64_t place = vxsi_list_begin(listed, leaf) + VXSI_LANE; place < listed->ends[leaf];
         place += VXSI_LANES) {
        uint64_t bits =
            vxsi_float_bits((float)vxsi_ball_at(&listed->balls, listed->lists[place]).radius);
        most = bits > most ? bits : most;
    }
    return vxsi_bits_float((uint32_t)vxsi_team_max(most));
}

/* Of the particles that reach farther than least, and no farther than most. The longer the list,
 * the coarser the integers, so that no sum overflows. */
VXSI_FN void vxsi_blend_leaf(vxsi_blend *blend, const vxsi_listed_balls *listed, uint64_t leaf,
                             bool has_radii, float least, float most)
{
    uint64_t begin = vxsi_list_begin(listed, leaf), end = most > least ? listed->ends[leaf] : begin;
    blend->one = (float)vxsi_power_of_two(30 - (int)vxsi_highest_bit((end - begin) | 512));
    blend->length = has_radii ? vxsi_greatest_reach(listed, leaf) : (float)listed->balls.radius;
    memset(blend->sums, 0, sizeof blend->sums);
    for (uint64_t place = begin; place < end; place += 32) {
        vxsi_ball_batch batch;
        vxsi_load_batch(&batch, listed, leaf, place);
        VXSI_ROLLED
        for (uint32_t i = 0; i < batch.count; i++) {
            float reach = has_radii ? vxsi_team_read(batch.radius, i) : blend->length;
            if (!has_radii || (reach > least && reach <= most)) {
                vxsi_blend_particle(blend, vxsi_team_read(batch.x, i), vxsi_team_read(batch.y, i),
                                    vxsi_team_read(batch.z, i), reach, has_radii);
            }
        }
    }
}

/* A voxel's weighted means. Lengths are in units of the blend's. */
typedef struct vxsi_means {
    float weight; /* their sum */
    float offset; /* the distance to the mean position */
    float reach;
    float spread; /* the mean of each particle's squared distance over its reach */
} vxsi_means;

VXSI_FN vxsi_means vxsi_means_at(const vxsi_blend *blend, int plane, uint32_t at, bool has_radii)
{
    float weight = (float)(int32_t)blend->sums[VXSI_WEIGHT][plane][at],
          per_weight = 1 / vxsi_max(weight, 1);
    float x = (float)(int32_t)blend->sums[VXSI_OFFSET][plane][at];
    float y = (float)(int32_t)blend->sums[VXSI_OFFSET + 1][plane][at];
    float z = (float)(int32_t)blend->sums[VXSI_OFFSET + 2][plane][at];
    float reach = has_radii ? (float)(int32_t)blend->sums[VXSI_REACH][plane][at] : 0;
    reach = reach > 0 ? reach * per_weight : 1;
    vxsi_means means = {weight / blend->one, sqrtf(x * x + y * y + z * z) * per_weight * reach,
                        reach,
                        1 - (float)(int32_t)blend->sums[VXSI_NEARNESS][plane][at] * per_weight};
    return means;
}

/* No true distance. Halfway across a gap, the mean position is the voxel's own, which would leave
 * specks and films there. So a voxel is also outside if its particles weigh less than a lone one
 * does at its surface, or are farther than those of a full neighbourhood, whose spread is 3/11. */
VXSI_FN float vxsi_blended_distance(vxsi_means means)
{
    float radius = means.reach * (1 / VXSI_PARTICLE_REACH);
    float emptiness = vxsi_max(4 * (0.7F - means.weight), 6.4F * (means.spread - 0.41F));
    return vxsi_max(means.offset - radius, radius * emptiness);
}

/* The share of a neighbourhood that is liquid, whatever its density. This fits what a level surface
 * gives: the offset grows from 0 to 0.6 reaches as that share falls. */
VXSI_FN float vxsi_liquid_share(vxsi_means means)
{
    float fullness =
        vxsi_min(vxsi_max(1 - (means.offset / means.reach - 0.07F) * (1 / 0.6F), 0), 1);
    return vxsi_min(fullness * fullness, vxsi_max((0.58F - means.spread) * (1 / 0.22F), 0));
}

#endif
