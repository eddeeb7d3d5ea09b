#include "launch.h"

enum { BLOCK_THREADS = 512 };

extern const unsigned char user_kernels_fatbin[];

const vxsi_driver *test_driver(void)
{
    static vxsi_driver driver;
    static bool loaded;
    if (!loaded && vxsi_driver_load(&driver, &(bool){false}) != VXS_OK) {
        test_skip(vxs_last_error());
    }
    loaded = true;
    return &driver;
}

static void unload(void *module)
{
    test_driver()->module_unload(module);
}

static void restore_context(void *context)
{
    test_driver()->context_set(context);
}

CUfunction test_load_kernel(vxs_device_mesh *device_mesh, const char *name)
{
    CUcontext earlier = NULL;
    CUmodule module = NULL;
    CUfunction kernel = NULL;
    CHECK_CUDA(context_get, &earlier);
    test_defer(restore_context, earlier);
    CHECK_CUDA(context_set, test_describe_device(device_mesh, 0).context);
    CHECK_CUDA(module_load, &module, user_kernels_fatbin);
    test_defer(unload, module);
    CHECK_CUDA(module_function, &kernel, module, name);
    return kernel;
}

void test_launch(CUfunction kernel, void *stream, uint64_t threads, void **arguments)
{
    unsigned blocks = (unsigned)((threads + BLOCK_THREADS - 1) / BLOCK_THREADS);
    if (blocks) {
        CHECK_CUDA(launch, kernel, blocks, 1, 1, BLOCK_THREADS, 1, 1, 0, stream, arguments, NULL);
    }
}
