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

typedef struct vxsi_particle {
    vxs_float3 at; /* from its leaf's origin */
    float left;    /* of the time */
} vxsi_particle;

typedef struct vxsi_swarm {
    const vxs_coord *origins;
    const vxsi_particle *particles;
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

/* Sets the cells within a margin of a particle, and says whether that changed them. */
VXSI_FN bool vxsi_update_cells(vxs_box *cells, vxsi_particle particle, float margin)
{
    vxs_box before = *cells;
    cells->min = vxsi_cell_near(particle.at, -margin);
    cells->max = vxsi_cell_near(particle.at, margin);
    return vxsi_coords_differ(cells->min, before.min) || vxsi_coords_differ(cells->max, before.max);
}

typedef struct vxsi_seed_particles_args {
    vxsi_particle *particles;
} vxsi_seed_particles_args;

VXSI_ITEM_KERNEL(seed_particles, const vxsi_seed_particles_args *args, uint64_t i)
{
    vxsi_particle particle = {vxsi_float3_from(vxsi_particle_start(i)), 1};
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
    bool only_moving;
    float margin;
} vxsi_mark_particles_args;

VXSI_TEAM_KERNEL(mark_particles, const vxsi_mark_particles_args *args, uint64_t leaf)
{
    const vxsi_particle *particles = args->swarm.particles + leaf * VXSI_LEAF_PARTICLES;
    vxs_box cells = {{1, 0, 0}, {0, 0, 0}};
    VXSI_TEAM_FOR (i, VXSI_LEAF_PARTICLES) {
        if ((particles[i].left > 0 || !args->only_moving) &&
            vxsi_update_cells(&cells, particles[i], args->margin)) {
            vxsi_mark_cells(&args->marks, args->swarm.origins[leaf], cells);
        }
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
    const vxsi_particle *particles = args->swarm.particles + leaf * VXSI_LEAF_PARTICLES;
    vxs_box cells = {{1, 0, 0}, {0, 0, 0}};
    VXSI_TEAM_FOR (i, VXSI_LEAF_PARTICLES) {
        vxs_coord origin = args->swarm.origins[leaf];
        if (particles[i].left > 0 && vxsi_update_cells(&cells, particles[i], 0) &&
            vxsi_coord_move(&origin, cells.min, 8)) {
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

VXSI_TEAM_KERNEL(move_particles, const vxsi_move_particles_args *args, uint64_t leaf)
{
    vxs_accessor flow = vxsi_accessor_over(&args->tracer.index, args->tracer.velocity);
    VXSI_TEAM_FOR (i, VXSI_LEAF_PARTICLES) {
        vxsi_particle *particle = args->particles + leaf * VXSI_LEAF_PARTICLES + i;
        if (particle->left > 0) {
            vxsi_path path = vxsi_follow(&args->tracer, &flow, args->origins[leaf], particle->at,
                                         (double)particle->left, VXSI_ROUND_LEASH);
            particle->at = vxsi_float3_plus(particle->at, 1, vxsi_narrowed(path.moved));
            particle->left = (float)path.left;
        }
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
            gap = vxsi_max(
                gap, vxsi_longest_part(vxsi_float3_sub(particles[i].at, particles[before].at)));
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
