/* A borrower ends its loan on any thread and at any time, even after the interpreter has gone. So
 * that is done here, and not in Python. */
#include "dlpack.h"

#include "../../tools/common/allocate.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

/* The interpreter that loads this library has these, so no build needs its headers. */
#define FROM_PYTHON __attribute__((weak, visibility("default")))
FROM_PYTHON int Py_IsInitialized(void);
FROM_PYTHON int PyGILState_Check(void);
FROM_PYTHON void *PyEval_SaveThread(void);
FROM_PYTHON void PyEval_RestoreThread(void *state);
FROM_PYTHON void *PyCapsule_New(void *pointer, const char *name, void (*destroy)(void *capsule));
FROM_PYTHON int PyCapsule_IsValid(void *capsule, const char *name);
FROM_PYTHON void *PyCapsule_GetPointer(void *capsule, const char *name);

#define LEGACY "dltensor"
#define VERSIONED "dltensor_versioned"

enum { DL_CPU = 1, DL_CUDA = 2, DL_CUDA_MANAGED = 13 };
enum { DL_INT = 0, DL_UINT = 1, DL_FLOAT = 2, DL_BFLOAT = 4, DL_BOOL = 6 };

typedef struct dl_type {
    uint8_t code, bits;
    uint16_t lanes;
} dl_type;

typedef struct dl_tensor {
    void *data;
    int32_t device_type, device, axes;
    dl_type type;
    int64_t *shape, *strides;
    uint64_t byte_offset;
} dl_tensor;

typedef struct dl_legacy {
    dl_tensor tensor;
    void *context;
    void (*end)(struct dl_legacy *self);
} dl_legacy;

typedef struct dl_versioned {
    uint32_t major, minor;
    void *context;
    void (*end)(struct dl_versioned *self);
    uint64_t flags;
    dl_tensor tensor;
} dl_versioned;

static const struct {
    int ours;
    dl_type theirs;
} types[] = {{VXS_TYPE_FLOAT, {DL_FLOAT, 32, 1}}, {VXS_TYPE_DOUBLE, {DL_FLOAT, 64, 1}},
             {VXS_TYPE_HALF, {DL_FLOAT, 16, 1}},  {VXS_TENSOR_BFLOAT16, {DL_BFLOAT, 16, 1}},
             {VXS_TYPE_INT8, {DL_INT, 8, 1}},     {VXS_TYPE_INT16, {DL_INT, 16, 1}},
             {VXS_TYPE_INT32, {DL_INT, 32, 1}},   {VXS_TYPE_INT64, {DL_INT, 64, 1}},
             {VXS_TYPE_UINT8, {DL_UINT, 8, 1}},   {VXS_TYPE_UINT16, {DL_UINT, 16, 1}},
             {VXS_TYPE_UINT32, {DL_UINT, 32, 1}}, {VXS_TENSOR_UINT64, {DL_UINT, 64, 1}},
             {VXS_TYPE_BOOL, {DL_BOOL, 8, 1}}};

struct vxsp_keeper {
    atomic_uint references;
    atomic_bool was_lent;
    vxs_array *array;
    vxs_grid *grid;
    void *context;
    pid_t process; /* a forked child must leave the context alone */
};

typedef struct loan {
    dl_legacy legacy;
    dl_versioned versioned;
    int64_t shape[VXS_TENSOR_AXES], strides[VXS_TENSOR_AXES];
    vxsp_keeper *keeper;
} loan;

vxsp_keeper *vxsp_keep(vxs_array *array, const vxs_grid *grid, void *context)
{
    vxsp_keeper *keeper = allocate(1, sizeof *keeper);
    atomic_init(&keeper->references, 1);
    keeper->array = array;
    keeper->grid = grid ? vxs_grid_retain(grid) : NULL;
    keeper->context = context;
    keeper->process = getpid();
    return keeper;
}

/* A borrower lets go while its kernels are still queued, on streams that we cannot know. So wait
 * for the whole GPU before the memory is reused, as cudaFree does. */
static void await_gpu(void *context)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    if (!driver) {
        return;
    }
    int (*push)(void *) = NULL, (*await)(void) = NULL, (*pop)(void **) = NULL;
    *(void **)&push = dlsym(driver, "cuCtxPushCurrent_v2");
    *(void **)&await = dlsym(driver, "cuCtxSynchronize");
    *(void **)&pop = dlsym(driver, "cuCtxPopCurrent_v2");
    if (push && await && pop && push(context) == 0) {
        await();
        pop(&context);
    }
    dlclose(driver);
}

/* At exit the memory is left to the system, since the driver may have gone. */
void vxsp_drop(vxsp_keeper *keeper)
{
    if (atomic_fetch_sub(&keeper->references, 1) > 1 || !Py_IsInitialized()) {
        return;
    }
    /* Another thread may hold the devices' lock while it waits for the interpreter's. */
    void *state = PyGILState_Check() ? PyEval_SaveThread() : NULL;
    if (keeper->was_lent && keeper->context && keeper->process == getpid()) {
        await_gpu(keeper->context);
    }
    vxs_array_release(keeper->array);
    vxs_grid_release(keeper->grid);
    free(keeper);
    if (state) {
        PyEval_RestoreThread(state);
    }
}

static void end_loan(loan *self)
{
    vxsp_drop(self->keeper);
    free(self);
}

static void end_legacy(dl_legacy *self)
{
    end_loan(self->context);
}

static void end_versioned(dl_versioned *self)
{
    end_loan(self->context);
}

static void *contents(void *capsule, const char *name)
{
    return PyCapsule_IsValid(capsule, name) ? PyCapsule_GetPointer(capsule, name) : NULL;
}

/* A borrower renames the capsule, and ends the loan itself. */
static void end_if_unused(void *capsule)
{
    dl_legacy *legacy = contents(capsule, LEGACY);
    dl_versioned *versioned = contents(capsule, VERSIONED);
    if (legacy || versioned) {
        end_loan(legacy ? legacy->context : versioned->context);
    }
}

static dl_tensor describe(loan *self, const vxs_tensor *tensor, int gpu)
{
    dl_tensor theirs = {.data = tensor->data,
                        .device_type = gpu < 0 ? DL_CPU : DL_CUDA,
                        .device = gpu < 0 ? 0 : gpu,
                        .axes = (int32_t)tensor->axes,
                        .shape = memcpy(self->shape, tensor->shape, sizeof self->shape),
                        .strides = memcpy(self->strides, tensor->strides, sizeof self->strides)};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        theirs.type = types[i].ours == tensor->type ? types[i].theirs : theirs.type;
    }
    return theirs;
}

void *vxsp_lend(vxsp_keeper *keeper, const vxs_tensor *tensor, int gpu, bool is_versioned,
                uint64_t flags)
{
    loan *self = allocate(1, sizeof *self);
    atomic_fetch_add(&keeper->references, 1);
    keeper->was_lent = true;
    self->keeper = keeper;
    self->legacy = (dl_legacy){describe(self, tensor, gpu), self, end_legacy};
    self->versioned = (dl_versioned){1, 0, self, end_versioned, flags, self->legacy.tensor};
    void *capsule = is_versioned ? PyCapsule_New(&self->versioned, VERSIONED, end_if_unused)
                                 : PyCapsule_New(&self->legacy, LEGACY, end_if_unused);
    if (!capsule) {
        end_loan(self);
    }
    return capsule;
}

static int type_of(dl_type theirs)
{
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (memcmp(&types[i].theirs, &theirs, sizeof theirs) == 0) {
            return types[i].ours;
        }
    }
    return -1;
}

static const char *take(const dl_tensor *theirs, vxs_tensor *tensor)
{
    if (theirs->axes < 0 || theirs->axes > VXS_TENSOR_AXES) {
        return "it has more than 4 axes";
    }
    bool is_on_gpu = theirs->device_type == DL_CUDA || theirs->device_type == DL_CUDA_MANAGED;
    *tensor = (vxs_tensor){.data = theirs->data ? (char *)theirs->data + theirs->byte_offset : NULL,
                           .memory = is_on_gpu ? VXS_MEMORY_DEVICE : VXS_MEMORY_HOST,
                           .type = type_of(theirs->type),
                           .axes = (uint32_t)theirs->axes};
    int64_t step = 1;
    for (int axis = theirs->axes - 1; axis >= 0; axis--) {
        tensor->shape[axis] = (uint64_t)theirs->shape[axis];
        tensor->strides[axis] = theirs->strides ? theirs->strides[axis] : step;
        step *= theirs->shape[axis];
    }
    return tensor->type < 0 ? "its type is not a bool, an integer or a float of 16 to 64 bits"
                            : NULL;
}

const char *vxsp_borrow(void *capsule, vxs_tensor *tensor)
{
    const dl_legacy *legacy = contents(capsule, LEGACY);
    const dl_versioned *versioned = contents(capsule, VERSIONED);
    if (!legacy && (!versioned || versioned->major != 1)) {
        return "it gave no unused capsule of DLPack 0 or 1";
    }
    return take(legacy ? &legacy->tensor : &versioned->tensor, tensor);
}
