/* Benchmark cases. S(r) is the float level set of a sphere of radius r voxels, half-width 3. */
#ifndef TOOLS_BENCH_BENCH_H
#define TOOLS_BENCH_BENCH_H

#include <voxspan/statistics.h>
#include <voxspan/trimesh.h>

enum { SPHERE_BAND = 3 };

/* The Enright test's sphere, in the unit cube. */
#define ENRIGHT_RADIUS 0.15
#define ENRIGHT_CENTER 0.35

/* What the cases of one size share. Each part is made when a case first needs it. */
typedef struct bench_inputs {
    vxs_device_mesh *device_mesh;
    int32_t radius;
    int32_t resolution; /* in place of a radius: the sphere is the Enright test's */
    vxs_grid *sphere;
    vxs_statistics statistics; /* of the sphere */
    vxs_array *coords;         /* its active voxels, shuffled, all on the first device */
    vxs_array *values;         /* label_of each of those */
} bench_inputs;

bool need_sphere(bench_inputs *inputs);
bool need_shuffled_voxels(bench_inputs *inputs);
void release_inputs(bench_inputs *inputs);

vxs_status make_sphere(const bench_inputs *inputs, vxs_grid **sphere);

/* A value that tells a voxel from those near it, exact in a float. */
float label_of(vxs_coord at);

/* One case's own state. Whoever runs the case releases the handles. */
typedef struct trial {
    bench_inputs *inputs; /* has its sphere */
    vxs_grid *input;      /* starts as a reference to that sphere */
    vxs_grid *second_input;
    vxs_array *from, *to;
    vxs_trimesh *input_trimesh;
    char *path;       /* of a file, alone in a temporary folder */
    vxs_grid *result; /* these two are released before each run */
    vxs_trimesh *result_trimesh;
    vxs_statistics statistics;
    uint64_t triangles; /* of the input or the result */
    uint64_t steps;
    double volume_change; /* as a share of the input's volume */
} trial;

/* Classes the input as fog. */
bool prepare_fog(trial *self);

/* Removes the trial's file and folder, if it has them. */
void remove_trial_file(trial *self);

typedef enum bench_unit {
    UNIT_MS,
    UNIT_COPIES, /* the time over that of a copy that touches as much */
    UNIT_RATIO   /* the memory that the result holds over that of its leaf values */
} bench_unit;

typedef struct bench_case {
    const char *name;
    const char *summary;
    bool (*prepare)(trial *self); /* optional, and not timed */
    vxs_status (*run)(trial *self);
    bool (*check)(trial *self);
    int32_t gpu_radius;
    int32_t gpu_resolution; /* in place of that, for a long case, which is timed once */
    bool single_pass;       /* several are queued back to back, so the host's latency drops out */
    bench_unit unit;
    uint32_t channels; /* for UNIT_COPIES: those that it reads plus those that it writes; 0: two */
    double target;     /* on one H200, at the GPU's size; 0: none */
} bench_case;

/* These end with a NULL name. */
extern const bench_case nanovdb_cases[];
extern const bench_case level_set_cases[];
extern const bench_case surface_cases[];
extern const bench_case query_cases[];
extern const bench_case filters_cases[];
extern const bench_case operators_cases[];
extern const bench_case arithmetic_cases[];
extern const bench_case pieces_cases[];
extern const bench_case space_cases[];
extern const bench_case flow_cases[];
extern const bench_case file_cases[];

/* Each case in turn, then NULL. The first is "copy". */
const bench_case *bench_case_at(size_t position);

typedef struct measurement {
    double ms;
    uint64_t peak_bytes; /* on top of the inputs */
    double ratio;        /* for UNIT_RATIO */
    uint64_t triangles;  /* 0 for a case without any */
    uint64_t steps;      /* these two for a case with a resolution */
    double volume_change;
} measurement;

/* Times a case, and checks its result. */
bool measure_case(const bench_case *chosen, bench_inputs *inputs, measurement *measured);

/* The grid has as many active voxels as S(radius) after growth steps over 26 neighbours. */
bool check_band_count(const vxs_grid *grid, int32_t radius, int32_t growth);

/* The same voxels are active in the result as in the sphere. */
bool check_topology(trial *self);

/* The result has the states and the bits of the input. */
bool check_read(trial *self);

/* The statistics are those of S(radius). */
bool check_sphere_statistics(const vxs_statistics *statistics, int32_t radius);

/* At active voxels all over the sphere grown by growth, the result is within tolerance of what
 * expect gives for the input's values in the cube of side 2 SAMPLE_REACH + 1 around the voxel. */
enum { SAMPLE_REACH = 3, SAMPLE_SIDE = 2 * SAMPLE_REACH + 1 };
typedef struct sample {
    vxs_coord at;
    int32_t radius; /* of the input */
    float around[SAMPLE_SIDE][SAMPLE_SIDE][SAMPLE_SIDE];
} sample;
bool check_samples(const trial *self, int32_t growth, double (*expect)(const sample *input),
                   double tolerance);

/* From the sample's voxel to a sphere whose centre is on the x axis. */
double distance_from(const sample *input, double center_x, double radius);

/* The result is valid, and its volume has changed by the expected share, give or take another. */
bool check_volume_change(trial *self, double expected, double tolerance);

#endif
