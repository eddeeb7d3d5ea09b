/* What the dense formats share. Each only turns its header into a description, and back. */
#ifndef VXSI_IO_DENSE_DENSE_H
#define VXSI_IO_DENSE_DENSE_H

#include "device/device_mesh.h"
#include "io/bytes.h"
#include "io/format.h"
#include "io/message.h"

#include <pthread.h>
#include <unistd.h>

enum {
    VXSI_DENSE_MOST_CHANNELS = 3,
    VXSI_DENSE_MOST_VOLUMES = 1 << 16,
    VXSI_DENSE_MOST_HEADER_BYTES = 1 << 20
};

/* A type of number in a file. The kind is NumPy's letter: b, i, u or f. */
typedef struct vxsi_number_type {
    char kind;
    uint8_t size;
} vxsi_number_type;

static inline bool vxsi_same_number_type(vxsi_number_type a, vxsi_number_type b)
{
    return a.kind == b.kind && a.size == b.size;
}

/* For any type but VXS_TYPE_BYTES. */
vxsi_number_type vxsi_number_type_of(vxs_type type);

/* The names of vxs_type_info_of, and "uint64". An unknown name gives a size of 0. */
vxsi_number_type vxsi_number_type_named(const char *name);
const char *vxsi_number_type_name(vxsi_number_type number);

/* A linear map between the components of vectors in a file and those in the RAS world. */
typedef struct vxsi_frame {
    bool turns; /* otherwise it is the identity */
    double matrix[3][3];
} vxsi_frame;

#define VXSI_LPS_FRAME ((vxsi_frame){true, {{-1, 0, 0}, {0, -1, 0}, {0, 0, 1}}})

void vxsi_frame_apply(const vxsi_frame *frame, double vector[3]);

typedef enum vxsi_packing { VXSI_RAW, VXSI_GZIP, VXSI_ZLIB, VXSI_TEXT } vxsi_packing;

/* Reading */

/* For a format whose values are not one run of bytes. It gives those of one volume, a plane at a
 * time. Each thread has its own state. */
typedef struct vxsi_dense_decoder {
    /* Close the state even after a failure. */
    vxs_status (*open)(const vxs_file *file, uint64_t volume, void **state);
    vxs_status (*read)(void *state, uint64_t plane, uint8_t *numbers);
    void (*close)(void *state);
} vxsi_dense_decoder;

/* Saves a file of several volumes from being unpacked once for each. It holds all their values or,
 * if there is no room for those, an input that stopped before the next volume. */
typedef struct vxsi_dense_cache {
    pid_t process; /* a forked child does without the cache, which it may have got locked */
    pthread_mutex_t lock;
    vxsi_bytes values;
    uint64_t unused; /* the bytes after them in the file */
    struct vxsi_dense_input *paused;
    uint64_t next_volume;
    bool is_verified; /* the file's checksums have been */
} vxsi_dense_cache;

typedef struct vxsi_dense_array {
    uint64_t size[3]; /* along the indices i, j and k */
    bool k_fastest;   /* otherwise i is */
    uint32_t channels;
    uint32_t channel_axis; /* how many of the three indices vary faster than the channel */
    uint64_t volumes;      /* each is a grid */
    uint64_t volume_run;   /* they take turns, with this many numbers each; 0: with all of theirs */
    vxsi_number_type number;
    bool big_endian;
    bool scaled;
    double slope, intercept;
    vxsi_frame frame;        /* from the file to the world */
    vxs_transform transform; /* of (i, j, k); it may be unusable */
    const char *caveat;      /* a warning for whoever reads the values, or NULL */
    bool lacks_spacing;      /* of its slices, for which that of its pixels stands in */
    vxs_metadata *facts;     /* see facts.h */
    vxs_status facts_status; /* the first failure to add one */

    vxsi_source detached; /* holds the values, if its size is not 0 */
    vxsi_packing packing;
    bool has_trailer; /* the format has more after the values */
    uint64_t offset;
    uint64_t skip; /* bytes between there and the values, after inflating */
    const vxsi_dense_decoder *decoder;
    void *decoder_details; /* one allocation, which is freed with the array */
    vxsi_dense_cache cache;
} vxsi_dense_array;

/* Gives the file its details: one volume of one channel, with voxels of side 1. */
vxs_status vxsi_dense_begin(vxs_file *file, vxsi_dense_array **array);

/* The bytes that the values take when raw, or UINT64_MAX. */
uint64_t vxsi_dense_byte_count(const vxsi_dense_array *array);

uint64_t vxsi_dense_voxel_count(const vxsi_dense_array *array);

/* The file that holds the values. */
const vxsi_source *vxsi_dense_source(const vxs_file *file);

/* Opens the data file that a header names, as the array's detached source. */
vxs_status vxsi_dense_open_detached(const vxs_file *file, const char *name);

/* Checks the finished description against the file's size, and lists its grids. */
vxs_status vxsi_dense_list(vxs_file *file);

/* The metadata of a volume's grid. If reversed, its x is the index k. */
vxs_status vxsi_dense_metadata(const vxsi_dense_array *array, uint64_t volume, bool reversed,
                               vxs_metadata **metadata);

void vxsi_dense_close(void *details);
vxs_status vxsi_dense_read(const vxs_file *file, size_t position, vxs_device_mesh *device_mesh,
                           const vxs_read_options *options, vxs_grid **grid);

/* The members that every dense vxsi_format has. */
#define VXSI_DENSE_KIND                                                                            \
    .holds = VXS_HOLDS_GRIDS, .encodings = {[VXS_ENCODING_BINARY] = true}, .is_dense = true
#define VXSI_DENSE_FORMAT VXSI_DENSE_KIND, .close = vxsi_dense_close, .read = vxsi_dense_read

/* Float or double. */
vxs_type vxsi_dense_grid_type(const vxsi_dense_array *array);

/* The type to read with if that one would round an integer; the same if there is no better. */
vxs_type vxsi_dense_exact_type(const vxsi_dense_array *array);

/* The type that vxsi_dense_input gives. */
vxsi_number_type vxsi_dense_input_type(const vxsi_dense_array *array);

/* Whether the file's bytes are those of that type. */
bool vxsi_dense_needs_no_decoding(const vxsi_dense_array *array, vxs_type type);

/* Puts count numbers in every stride-th element, and returns how many those cannot hold. The
 * numbers are aligned, and are left in the host's byte order. */
uint64_t vxsi_dense_decode(const vxsi_dense_array *array, void *numbers, size_t count,
                           vxs_type type, void *elements, size_t stride);

#endif
