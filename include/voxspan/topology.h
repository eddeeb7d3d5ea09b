/* Operations on which voxels are active, and on how they are stored. */
#ifndef VOXSPAN_TOPOLOGY_H
#define VOXSPAN_TOPOLOGY_H

#include <voxspan/grid.h>

VXS_BEGIN_DECLS

typedef struct vxs_morphology_options {
    size_t struct_size;
    vxs_progress progress;
    uint32_t neighbours; /* 6 (faces), 18 (and edges) or 26 (and corners); 0: six */
    vxs_edge edge;
} vxs_morphology_options;

/* Activates the neighbours of active voxels and tiles, steps times over. No value changes. In a
 * scan, each voxel instead takes the greatest value among itself and its neighbours. */
VXS_API vxs_status vxs_grid_dilate(const vxs_grid *grid, uint32_t steps,
                                   const vxs_morphology_options *options, vxs_grid **result);

/* Deactivates the voxels that have an inactive neighbour, steps times over. No value changes, so a
 * level set's band is no longer valid, and it loses its class. In a scan, each voxel instead takes
 * the least value among itself and its neighbours. */
VXS_API vxs_status vxs_grid_erode(const vxs_grid *grid, uint32_t steps,
                                  const vxs_morphology_options *options, vxs_grid **result);

typedef struct vxs_extend_options {
    size_t struct_size;
    vxs_progress progress;
} vxs_extend_options;

/* Activates the voxels within a Euclidean distance of an active one, and gives each the value of
 * the nearest. The grid may be of any type, but no level set, and its voxels must have right
 * angles. A distance in voxels is measured in their shortest side. */
VXS_API vxs_status vxs_grid_extend(const vxs_grid *grid, vxs_length distance,
                                   const vxs_extend_options *options, vxs_grid **result);

typedef struct vxs_prune_options {
    size_t struct_size;
    vxs_progress progress;
    double tolerance; /* the most that a value may change, for floats only; 0: exact */
} vxs_prune_options;

/* Turns each leaf or node of one state and one value into a tile, and drops inactive background. In
 * a level set only inactive voxels are pruned, and no value moves. */
VXS_API vxs_status vxs_grid_prune(const vxs_grid *grid, const vxs_prune_options *options,
                                  vxs_grid **result);

typedef struct vxs_clip_options {
    size_t struct_size;
    vxs_progress progress;
    vxs_edge edge;
} vxs_clip_options;

/* Keeps the voxels whose centres are in a box or on it, and makes all else inactive background. A
 * bound in voxels is an index; any other is a world coordinate. Either may be infinite. A level set
 * is intersected with the box as a solid. A scan stays a box of voxels, the least around this one.
 */
VXS_API vxs_status vxs_grid_clip(const vxs_grid *grid, const vxs_length min[3],
                                 const vxs_length max[3], const vxs_clip_options *options,
                                 vxs_grid **result);

/* The components of a level set are its solids: the connected sets of inside voxels. Those of any
 * other grid are the connected sets of active voxels, tiles included. They are sorted by voxel
 * count, largest first, with ties in the tree order of their first voxels. */
typedef struct vxs_components_options {
    size_t struct_size;
    vxs_progress progress;
    uint32_t neighbours; /* as for dilating */
    uint64_t keep;       /* how many to keep; 0: one, or no limit if min_voxels is set */
    uint64_t min_voxels; /* smaller ones are not kept */
} vxs_components_options;

/* Counts all the components, whatever the options would keep, and gives the voxel counts of the
 * largest `capacity` of them, in host memory. sizes may be NULL if capacity is 0. */
VXS_API vxs_status vxs_grid_components(const vxs_grid *grid, const vxs_components_options *options,
                                       uint64_t capacity, uint64_t *sizes, uint64_t *count);

/* Keeps the components that the options select, and makes the rest inactive background. A level set
 * becomes the distance to the solids that are kept, cavities and all. */
VXS_API vxs_status vxs_grid_keep_components(const vxs_grid *grid,
                                            const vxs_components_options *options,
                                            vxs_grid **result);

typedef struct vxs_voxelize_options {
    size_t struct_size;
    vxs_progress progress;
} vxs_voxelize_options;

/* Turns every active tile into leaves. */
VXS_API vxs_status vxs_grid_voxelize(const vxs_grid *grid, const vxs_voxelize_options *options,
                                     vxs_grid **result);

VXS_END_DECLS

#endif
