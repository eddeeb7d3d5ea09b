/* Kernels that move particles forward along a velocity, and mark the cells that they reach. */
#ifndef VXSI_OPS_ADVECT_SWEEP_KERNELS_H
#define VXSI_OPS_ADVECT_SWEEP_KERNELS_H

#include "kernel/totals.h"
#include "ops/advect/path.h"

/* A leaf's particles include the first voxels of the next cells, so that every cube has all its
 * corners in one leaf. */
enum { VXSI_PARTICLE_ROW = 9, VXSI_LEAF_PARTICLES = 9 * 9 * 9 };

/* A round ends once a particle has moved further than this, in voxels. */
#define VXSI_ROUND_LEASH 4.0F

#define VXSI_NO_PARTICLE (-1.0F)

typedef struct vxsi_particle {
    vxs_float3 at; /* from its leaf's origin */
    float left;    /* of the time, or VXSI_NO_PARTICLE */
} vxsi_particle;

typedef struct vxsi_swarm {
    const vxs_coord *origins;
    const vxsi_particle *particles;
    /* Which cells count: those within a margin of every particle, or only of the moving ones. */
    bool only_moving;
    float margin;
} vxsi_swarm;

VXSI_FN vxs_coord vxsi_particle_start(uint64_t particle)
{
    int32_t i = (int32_t)(particle % VXSI_LEAF_PARTICLES);
    return vxs_coord_of(i / VXSI_PARTICLE_ROW / VXSI_PARTICLE_ROW,
                        i / VXSI_PARTICLE_ROW % VXSI_PARTICLE_ROW, i % VXSI_PARTICLE_ROW);
}

/* The cell of the voxel nearest a point some way up the diagonal, counted from the leaf. */
VXSI_FN vxs_coord vxsi_cell_near(vxs_float3 at, float shift)
{
    return vxs_coord_of((int32_t)floorf((at.x + shift + 0.5F) / 8),
                        (int32_t)floorf((at.y + shift + 0.5F) / 8),
                        (int32_t)floorf((at.z + shift + 0.5F) / 8));
}

VXSI_FN bool vxsi_coords_differ(vxs_coord a, vxs_coord b)
{
    return a.x != b.x || a.y != b.y || a.z != b.z;
}

/* A lane's walk over the particles of a leaf. */
typedef struct vxsi_walk {
    uint32_t next;
    vxs_box cells; /* from the leaf */
} vxsi_walk;

/* Goes on to the next particle whose cells are not those of the last, if there is one. */
VXSI_FN bool vxsi_walk_on(const vxsi_swarm *swarm, uint64_t leaf, vxsi_walk *walk)
{
    vxs_box last = walk->cells;
    for (; walk->next < VXSI_LEAF_PARTICLES; walk->next += VXSI_LANES) {
        vxsi_particle particle = swarm->particles[leaf * VXSI_LEAF_PARTICLES + walk->next];
        if (swarm->only_moving ? particle.left <= 0 : particle.left == VXSI_NO_PARTICLE) {
            continue;
        }
        walk->cells.min = vxsi_cell_near(particle.at, -swarm->margin);
        walk->cells.max = vxsi_cell_near(particle.at, swarm->margin);
        if (vxsi_coords_differ(walk->cells.min, last.min) ||
            vxsi_coords_differ(walk->cells.max, last.max)) {
            return true;
        }
    }
    return false;
}

VXSI_FN vxsi_walk vxsi_walk_start(void)
{
    vxsi_walk walk = {VXSI_LANE, {{1, 0, 0}, {0, 0, 0}}};
    return walk;
}

typedef struct vxsi_seed_particles_args {
    const vxs_mask *masks;
    vxsi_particle *particles;
} vxsi_seed_particles_args;

/* A particle starts from each active voxel. One in the next cell goes by the voxel before it. */
VXSI_ITEM_KERNEL(seed_particles, const vxsi_seed_particles_args *args, uint64_t i)
{
    vxs_coord at = vxsi_particle_start(i);
    uint32_t offset =
        vxs_voxel_offset(vxs_coord_of(at.x - at.x / 8, at.y - at.y / 8, at.z - at.z / 8));
    bool exists = vxs_mask_test(&args->masks[i / VXSI_LEAF_PARTICLES], offset);
    vxsi_particle particle = {vxsi_float3_from(at), exists ? 1 : VXSI_NO_PARTICLE};
    args->particles[i] = particle;
}

VXSI_FN void vxsi_mark_cells(const vxsi_marks *marks, vxs_coord origin, vxs_box cells)
{
    for (int32_t x = cells.min.x; x <= cells.max.x; x++) {
        for (int32_t y = cells.min.y; y <= cells.max.y; y++) {
            for (int32_t z = cells.min.z; z <= cells.max.z; z++) {
                vxsi_mark_leaf_near(marks, origin, vxs_coord_of(x, y, z));
            }
        }
    }
}

typedef struct vxsi_mark_particles_args {
    vxsi_marks marks;
    vxsi_swarm swarm;
} vxsi_mark_particles_args;

VXSI_TEAM_KERNEL(mark_particles, const vxsi_mark_particles_args *args, uint64_t leaf)
{
    for (vxsi_walk walk = vxsi_walk_start(); vxsi_walk_on(&args->swarm, leaf, &walk);) {
        vxsi_mark_cells(&args->marks, args->swarm.origins[leaf], walk.cells);
    }
}

typedef struct vxsi_request_round_args {
    vxsi_ghost_requests requests;
    vxsi_swarm swarm;
    vxsi_affine to_velocity;
    double margin;
    uint32_t field_leaves;
} vxsi_request_round_args;

VXSI_TEAM_KERNEL(request_round, const vxsi_request_round_args *args, uint64_t leaf)
{
    for (vxsi_walk walk = vxsi_walk_start(); vxsi_walk_on(&args->swarm, leaf, &walk);) {
        vxs_coord origin = args->swarm.origins[leaf];
        if (vxsi_coord_move(&origin, walk.cells.min, 8)) {
            vxsi_request_box(&args->requests,
                             vxsi_staggered_box(&args->to_velocity, origin, 8, args->margin),
                             args->field_leaves);
        }
    }
}

typedef struct vxsi_move_particles_args {
    vxsi_tracer tracer;
    const vxs_coord *origins;
    vxsi_particle *particles;
} vxsi_move_particles_args;

/* Moves up to 32 particles for a round. */
VXSI_FN void vxsi_move_some(const vxsi_tracer *tracer, vxs_accessor *flow, vxs_coord origin,
                            vxsi_particle *particles, uint32_t count)
{
    vxsi_path paths[VXSI_SHARE];
    uint32_t moving = 0;
    VXSI_TEAM_FOR (i, count) {
        paths[VXSI_OWN(i)] = vxsi_path_from(origin, particles[i].at, (double)particles[i].left);
        moving |= (uint32_t)(particles[i].left > 0) << i;
    }
    vxsi_follow(tracer, flow, paths, moving, VXSI_ROUND_LEASH);
    VXSI_TEAM_FOR_BITS (i, moving) {
        particles[i].at =
            vxsi_float3_plus(particles[i].at, 1, vxsi_narrowed(paths[VXSI_OWN(i)].moved));
        particles[i].left = (float)paths[VXSI_OWN(i)].left;
    }
}

VXSI_TEAM_KERNEL(move_particles, const vxsi_move_particles_args *args, uint64_t leaf)
{
    vxs_accessor flow = vxsi_accessor_over(&args->tracer.index, args->tracer.velocity);
    VXSI_ROLLED
    for (uint32_t first = 0; first < VXSI_LEAF_PARTICLES; first += 32) {
        uint32_t left = VXSI_LEAF_PARTICLES - first;
        vxsi_move_some(&args->tracer, &flow, args->origins[leaf],
                       args->particles + leaf * VXSI_LEAF_PARTICLES + first, left < 32 ? left : 32);
    }
}

typedef struct vxsi_find_gaps_args {
    vxsi_totals totals; /* the maximum of floats' bits */
    const vxsi_particle *particles;
} vxsi_find_gaps_args;

VXSI_TEAM_KERNEL(find_gaps, const vxsi_find_gaps_args *args, uint64_t leaf)
{
    const vxsi_particle *particles = args->particles + leaf * VXSI_LEAF_PARTICLES;
    float gap = 0;
    VXSI_TEAM_FOR (i, VXSI_LEAF_PARTICLES) {
        for (uint32_t stride = 1; stride < VXSI_LEAF_PARTICLES; stride *= VXSI_PARTICLE_ROW) {
            uint32_t before = i / stride % VXSI_PARTICLE_ROW ? i - stride : i;
            if (particles[i].left != VXSI_NO_PARTICLE &&
                particles[before].left != VXSI_NO_PARTICLE) {
                gap = vxsi_max(
                    gap, vxsi_longest_part(vxsi_float3_sub(particles[i].at, particles[before].at)));
            }
        }
    }
    vxsi_total_max(&args->totals, leaf, 0, vxsi_float_bits(gap));
}

typedef struct vxsi_mark_around_cells_args {
    vxsi_marks marks;
    const vxs_coord *origins;
} vxsi_mark_around_cells_args;

VXSI_ITEM_KERNEL(mark_around_cells, const vxsi_mark_around_cells_args *args, uint64_t cell)
{
    const vxs_box around = {{-1, -1, -1}, {1, 1, 1}};
    vxsi_mark_cells(&args->marks, args->origins[cell], around);
}

#endif
