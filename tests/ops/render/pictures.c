#include "pictures.h"

static picture blank(uint32_t width, uint32_t height)
{
    picture image = {width, height, test_alloc((size_t)width * height, sizeof(rgba))};
    memset(image.pixels, 0xff, (size_t)width * height * sizeof(rgba));
    return image;
}

static picture checked(picture image)
{
    size_t count = (size_t)image.width * image.height;
    for (size_t i = 0; i < count; i++) {
        rgba p = image.pixels[i];
        CHECK(isfinite(p.r + p.g + p.b) && p.r >= 0 && p.g >= 0 && p.b >= 0 && p.a >= 0 &&
              p.a <= 1);
    }
    return image;
}

picture render_with(const vxs_grid *grid, vxs_render_options options)
{
    options.struct_size = sizeof options;
    options.format = VXS_PIXEL_LINEAR;
    uint32_t width = 0;
    uint32_t height = 0;
    CHECK_OK(vxs_render_size(&options, &width, &height));
    picture image = blank(width, height);
    CHECK_OK(vxs_grid_render(grid, &options, image.pixels));
    test_record_bytes(image.pixels, (size_t)width * height * sizeof(rgba));
    return checked(image);
}

picture slice_with(const vxs_grid *grid, vxs_slice_options options)
{
    options.struct_size = sizeof options;
    options.format = VXS_PIXEL_LINEAR;
    uint32_t width = 0;
    uint32_t height = 0;
    CHECK_OK(vxs_grid_slice_size(grid, &options, &width, &height));
    picture image = blank(width, height);
    CHECK_OK(vxs_grid_slice(grid, &options, image.pixels));
    if (!options.devices) {
        test_record_bytes(image.pixels, (size_t)width * height * sizeof(rgba));
    }
    return checked(image);
}

rgba pixel_at(picture image, uint32_t x, uint32_t y)
{
    CHECK(x < image.width && y < image.height);
    return image.pixels[(size_t)y * image.width + x];
}

rgba mean_of(picture image)
{
    double sums[4] = {0};
    size_t count = (size_t)image.width * image.height;
    for (size_t i = 0; i < count; i++) {
        sums[0] += image.pixels[i].r / (double)count;
        sums[1] += image.pixels[i].g / (double)count;
        sums[2] += image.pixels[i].b / (double)count;
        sums[3] += image.pixels[i].a / (double)count;
    }
    return (rgba){(float)sums[0], (float)sums[1], (float)sums[2], (float)sums[3]};
}

double difference_of(picture a, picture b)
{
    CHECK(a.width == b.width && a.height == b.height);
    double sum = 0;
    for (size_t i = 0; i < (size_t)a.width * a.height; i++) {
        rgba p = a.pixels[i];
        rgba q = b.pixels[i];
        sum += fabsf(p.r - q.r) + fabsf(p.g - q.g) + fabsf(p.b - q.b) + fabsf(p.a - q.a);
    }
    return sum / 4 / a.width / a.height;
}

vxs_box covered_box(picture image)
{
    vxs_box box = {{INT32_MAX, INT32_MAX, 0}, {-1, -1, 0}};
    for (int32_t y = 0; y < (int32_t)image.height; y++) {
        for (int32_t x = 0; x < (int32_t)image.width; x++) {
            if (pixel_at(image, (uint32_t)x, (uint32_t)y).a > 0) {
                box.min =
                    (vxs_coord){x < box.min.x ? x : box.min.x, y < box.min.y ? y : box.min.y, 0};
                box.max = (vxs_coord){x > box.max.x ? x : box.max.x, y, 0};
            }
        }
    }
    return box;
}

vxs_grid *grid_of(vxs_device_mesh *device_mesh, vxs_grid_desc desc, vxs_box box,
                  float (*value)(vxs_coord at))
{
    size_t count = (size_t)(box.max.x - box.min.x + 1) * (size_t)(box.max.y - box.min.y + 1) *
                   (size_t)(box.max.z - box.min.z + 1);
    float *values = test_alloc(count, sizeof *values);
    float *next = values;
    for (int32_t x = box.min.x; x <= box.max.x; x++) {
        for (int32_t y = box.min.y; y <= box.max.y; y++) {
            for (int32_t z = box.min.z; z <= box.max.z; z++) {
                *next++ = value((vxs_coord){x, y, z});
            }
        }
    }
    desc.struct_size = sizeof desc;
    return MAKE_GRID(vxs_grid_from_dense, device_mesh, &desc, &SIZED(vxs_dense, .box = box),
                     values);
}

float puff(vxs_coord at)
{
    float fade = 1 - (float)(at.x * at.x + at.y * at.y + at.z * at.z) / 144;
    return fade > 0 ? fade * (0.5F + (float)((at.x + 2 * at.y + 3 * at.z + 100) % 9) / 16) : 0;
}

vxs_grid *puff_grid(vxs_device_mesh *device_mesh)
{
    return grid_of(device_mesh, (vxs_grid_desc){0}, test_cube(-12, 11), puff);
}

vxs_grid *with_transform(const vxs_grid *grid, vxs_transform transform)
{
    vxs_grid_desc desc = test_grid_desc(grid);
    desc.transform = &transform;
    return MAKE_GRID(vxs_grid_relabel, grid, &desc);
}
