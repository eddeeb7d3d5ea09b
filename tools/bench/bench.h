/* Benchmark cases. They work on S(r), the float level set of a sphere of radius r voxels and
 * half-width 3, on a scan of noise, or on what a file holds. */
#ifndef TOOLS_BENCH_BENCH_H
#define TOOLS_BENCH_BENCH_H

#include <voxspan/io.h>
#include <voxspan/level_set.h>
#include <voxspan/statistics.h>
#include <voxspan/trimesh.h>

enum { SPHERE_BAND = 3, OFFSET_VOXELS = 5, PROBE_COUNT = 1024 };

/* The Enright test's sphere, in the unit cube. */
#define ENRIGHT_RADIUS 0.15
#define ENRIGHT_CENTER 0.35

/* What the cases of one size share. Each part is made when a case first needs it. */
typedef struct bench_inputs {
    vxs_device_mesh *device_mesh;
    int32_t radius;     /* for a file, that of the sphere with as many voxels */
    int32_t resolution; /* in place of a radius: the sphere is the Enright test's */
    int32_t side;       /* in place of either: the grid is a scan, a cube of noise */
    uint64_t triangles; /* about how many the sphere's mesh has; 0: as suits the radius */
    bool is_file;
    vxs_grid *grid;                /* a file's has voxels of side 1 */
    vxs_trimesh *trimesh;          /* if the file holds triangles; the grid is their level set */
    vxs_statistics statistics;     /* of the grid */
    vxs_coord probes[PROBE_COUNT]; /* active voxels from all over it */
    vxs_array *coords;             /* all its active voxels, shuffled, on the first device */
    vxs_array *values;             /* label_of each of those */
} bench_inputs;

/* Takes the first grid of a file, or its triangles with that many voxels along their longest side.
 */
bool load_input_file(bench_inputs *inputs, const char *path, int32_t resolution);

bool find_probes(bench_inputs *inputs);
bool need_grid(bench_inputs *inputs);
bool need_shuffled_voxels(bench_inputs *inputs);
void release_inputs(bench_inputs *inputs);

vxs_status make_sphere(const bench_inputs *inputs, vxs_grid **sphere);

vxs_status make_scan(const bench_inputs *inputs, vxs_grid **scan);

/* A value that tells a voxel from those near it, exact in a float. */
float label_of(vxs_coord at);

/* Named numbers that sum a result up, by which another program can tell that it did the same. */
enum { MAX_FIGURES = 5 };
typedef struct figures {
    size_t count;
    struct {
        const char *name;
        double value;
    } list[MAX_FIGURES];
} figures;

void add_figure(figures *to, const char *name, double value);

/* How a case's file is written. */
typedef struct bench_file {
    const char *name;
    vxs_codec codec;
    vxs_encoding encoding;
    bool as_points; /* in a format that also holds more */
} bench_file;

/* One case's own state. Whoever runs the case releases the handles. */
typedef struct trial {
    bench_inputs *inputs; /* has its grid */
    vxs_grid *input;      /* starts as a reference to that grid */
    vxs_grid *second_input;
    vxs_grid **parts;
    size_t part_count;
    vxs_array *from, *to;
    vxs_trimesh *input_trimesh;
    const bench_file *file;
    uint64_t file_bytes;
    char *path;       /* of a file, alone in a temporary folder */
    vxs_grid *result; /* these two are released before each run */
    vxs_trimesh *result_trimesh;
    vxs_statistics statistics;
    uint64_t triangles; /* of the input or the result */
    uint64_t steps;
    double volume_change; /* as a share of the input's volume */
    figures summary;
} trial;

/* Adds the result grid's active voxels, any volume, and two sums of its values at the probes. */
bool summarize_result(trial *self);

void release_parts(trial *self);

/* Classes the input as fog. */
bool prepare_fog(trial *self);

/* Sets the trial's path to that name in a new folder. */
bool make_trial_folder(trial *self, const char *name);

/* Reads the trial's file, or overwrites it with as many bytes, and does nothing else with them. */
bool time_plain_copy(trial *self, bool writes, double *ms);

/* Removes the trial's files and folder, if it has them. */
void remove_trial_file(trial *self);

typedef enum bench_unit {
    UNIT_MS,
    UNIT_COPIES, /* the time over that of a copy that touches as much */
    UNIT_READS,  /* the time over that of a plain read of as many bytes */
    UNIT_WRITES, /* likewise, of a write and its flush */
    UNIT_RATIO   /* the memory that the result holds over that of its leaf values */
} bench_unit;

/* What a file must hold to take the sphere's place. */
typedef enum bench_need { NEEDS_SPHERE, NEEDS_GRID, NEEDS_LEVEL_SET, NEEDS_TRIANGLES } bench_need;

typedef struct bench_case {
    const char *name;
    const char *summary;
    bool (*prepare)(trial *self); /* optional, and not timed */
    vxs_status (*run)(trial *self);
    bool (*check)(trial *self);
    bool (*check_file)(trial *self); /* in place of a check that holds only for the sphere */
    bench_need needs;
    int32_t gpu_radius;
    int32_t gpu_resolution; /* in place of that, for a long case, which is timed once */
    int32_t gpu_side;       /* in place of either, for a case on the scan */
    bool single_pass;       /* several are queued back to back, so the host's latency drops out */
    bench_unit unit;
    uint32_t channels; /* for UNIT_COPIES: those that it reads plus those that it writes; 0: two */
    bench_file file;
} bench_case;

/* False if this build lacks the format of the case's file. */
bool is_built_in(const bench_case *chosen);

/* These end with a NULL name. */
extern const bench_case nanovdb_cases[];
extern const bench_case level_set_cases[];
extern const bench_case lattice_cases[];
extern const bench_case surface_cases[];
extern const bench_case particle_cases[];
extern const bench_case query_cases[];
extern const bench_case filter_cases[];
extern const bench_case operator_cases[];
extern const bench_case arithmetic_cases[];
extern const bench_case topology_cases[];
extern const bench_case sampling_cases[];
extern const bench_case cache_cases[];
extern const bench_case scan_cases[];
extern const bench_case layer_cases[];
extern const bench_case file_cases[];

/* Each case in turn, then NULL. The first is "copy". */
const bench_case *bench_case_at(size_t position);

typedef struct measurement {
    double ms;
    double plain_ms; /* these two for a case with a file */
    uint64_t file_bytes;
    uint64_t peak_bytes; /* these two on top of the inputs */
    uint64_t result_bytes;
    uint64_t triangles; /* 0 for a case without any */
    uint64_t steps;     /* these two for a case with a resolution */
    double volume_change;
    figures summary;
} measurement;

/* Checks a case's result, and then times it. */
bool measure_case(const bench_case *chosen, bench_inputs *inputs, measurement *measured);

/* The grid has as many active voxels as S(radius) after growth steps over 26 neighbours. */
bool check_band_count(const vxs_grid *grid, int32_t radius, int32_t growth);

/* The result's active voxels are the input's after growth steps over 26 neighbours. */
bool check_growth(const trial *self, int32_t growth);

/* The same voxels are active in the result as in the input. */
bool check_topology(trial *self);

/* The result has the states and the bits of the input. */
bool check_read(trial *self);

/* The statistics are those of S(radius). */
bool check_sphere_statistics(const vxs_statistics *statistics, int32_t radius);

/* At active voxels all over the sphere grown by growth, or at a file's probes, the result is within
 * tolerance of what expect gives for the input's values in the cube of side 2 SAMPLE_REACH + 1
 * around the voxel. For a file the tolerance grows with the range of its values. */
enum { SAMPLE_REACH = 3, SAMPLE_SIDE = 2 * SAMPLE_REACH + 1 };
typedef struct sample {
    vxs_coord at;
    int32_t radius; /* of the input */
    float around[SAMPLE_SIDE][SAMPLE_SIDE][SAMPLE_SIDE];
} sample;
bool check_samples(const trial *self, int32_t growth, double (*expect)(const sample *input),
                   double tolerance);

/* For qsort. */
int compare_floats(const void *a, const void *b);

/* From the sample's voxel to a sphere whose centre is on the x axis. */
double distance_from(const sample *input, double center_x, double radius);

bool measure_solid(const vxs_grid *level_set, vxs_level_set_measures *measures);

/* The result is valid, and its volume has changed by the expected share, give or take another. */
bool check_volume_change(trial *self, double expected, double tolerance);

#endif
