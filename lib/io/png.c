/* Pictures as PNG files. */
#include "base/memory.h"
#include "io/message.h"
#include "io/sink.h"

#include <voxspan/render.h>

#ifdef HAVE_PNG

#include <png.h>

static vxs_status write_png(const char *path, uint32_t width, uint32_t height,
                            const uint8_t *pixels)
{
    png_image image = {
        .version = PNG_IMAGE_VERSION, .width = width, .height = height, .format = PNG_FORMAT_RGBA};
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
    VXSI_FREED uint8_t *bytes = NULL;
    VXSI_TRY(VXSI_NEW(bytes, size));
    __attribute__((cleanup(vxsi_sink_close))) vxsi_sink sink = vxsi_sink_in_memory();
    VXSI_TRY(vxsi_sink_open(&sink, path));
    if (!png_image_write_to_memory(&image, bytes, &size, 0, pixels, 0, NULL)) {
        return VXSI_FAIL(VXS_ERROR_MEMORY, "libpng: %s", image.message);
    }
    VXSI_TRY(vxsi_sink_write(&sink, 0, bytes, size));
    return vxsi_sink_commit(&sink);
}

#endif

vxs_status vxs_image_write_png(const char *path, uint32_t width, uint32_t height,
                               const uint8_t *pixels)
{
    VXSI_REQUIRE_POINTER(path);
    VXSI_REQUIRE_POINTER(pixels);
    VXSI_REQUIRE(width && height && width <= VXS_MAX_IMAGE_SIDE && height <= VXS_MAX_IMAGE_SIDE,
                 "a picture's sides must be from 1 to %d, not %" PRIu32 " by %" PRIu32,
                 VXS_MAX_IMAGE_SIDE, width, height);
#ifdef HAVE_PNG
    return vxsi_with_path(write_png(path, width, height, pixels), path);
#else
    return VXSI_FAIL(VXS_ERROR_UNSUPPORTED, "%s: this Voxspan was built without libpng", path);
#endif
}
