/* Strided and converting copies. They run where the tensors are: on the first device, or on the
 * host's threads. */
#include "grid/tensor.h"

#include "base/options.h"
#include "device/launch.h"
#include "device/user_memory.h"
#include "grid/tensor_kernels.h"

enum { LAST = VXS_TENSOR_AXES - 1, SHORT_AXIS = 16, RUNS_PER_TASK = 16 };

/* 0 if a tensor cannot have the type. */
static uint32_t size_of(int type)
{
    if (type == VXS_TENSOR_UINT64 || type == VXS_TENSOR_BFLOAT16) {
        return type == VXS_TENSOR_UINT64 ? sizeof(uint64_t) : sizeof(uint16_t);
    }
    const vxs_type_info *info = vxs_type_info_of((vxs_type)type);
    return info && type != VXS_TYPE_MASK ? info->size : 0;
}

vxs_status vxsi_check_tensor(const vxs_tensor *tensor, uint64_t *count)
{
    VXSI_REQUIRE_POINTER(tensor);
    uint32_t size = size_of(tensor->type);
    VXSI_REQUIRE(size, "a tensor's type must be numeric");
    VXSI_REQUIRE(tensor->axes <= VXS_TENSOR_AXES, "a tensor has at most %d axes, not %u",
                 VXS_TENSOR_AXES, tensor->axes);
    *count = 1;
    for (uint32_t axis = 0; axis < tensor->axes; axis++) {
        *count = vxsi_size_product(*count, tensor->shape[axis]);
    }
    VXSI_REQUIRE(*count <= PTRDIFF_MAX / sizeof(double), "the tensor has too many elements");
    VXSI_REQUIRE(tensor->data || !*count, "the tensor's data is NULL");
    VXSI_REQUIRE((uintptr_t)tensor->data % size == 0, "the tensor's elements are not aligned");
    return vxsi_check_memory(tensor->memory);
}

static vxsi_strided strided_of(const vxs_tensor *tensor)
{
    return (vxsi_strided){
        .data = tensor->data, .type = tensor->type, .size = size_of(tensor->type)};
}

static void swap_with_last(vxsi_copy_tensor_args *args, int axis)
{
    const vxsi_copy_tensor_args old = *args;
    args->shape[axis] = old.shape[LAST];
    args->shape[LAST] = old.shape[axis];
    args->from.strides[axis] = old.from.strides[LAST];
    args->from.strides[LAST] = old.from.strides[axis];
    args->to.strides[axis] = old.to.strides[LAST];
    args->to.strides[LAST] = old.to.strides[axis];
}

/* Makes runs long: joins the axes that follow on from each other, and ends with no short one. */
static vxsi_copy_tensor_args plan(const vxs_tensor *from, const vxs_tensor *to)
{
    vxsi_copy_tensor_args args = {strided_of(from), strided_of(to), .shape = {1, 1, 1, 1}};
    int at = VXS_TENSOR_AXES;
    for (uint32_t axis = from->axes; axis--;) {
        int64_t from_step = from->strides[axis] * args.from.size;
        int64_t to_step = to->strides[axis] * args.to.size;
        if (at > LAST || from_step != args.from.strides[at] * (int64_t)args.shape[at] ||
            to_step != args.to.strides[at] * (int64_t)args.shape[at]) {
            args.from.strides[--at] = from_step;
            args.to.strides[at] = to_step;
        }
        args.shape[at] *= from->shape[axis];
    }
    for (int axis = LAST - 1; axis >= 0; axis--) {
        if (args.shape[LAST] < SHORT_AXIS && args.shape[axis] > args.shape[LAST]) {
            swap_with_last(&args, axis);
        }
    }
    return args;
}

static uint64_t item_count(const vxsi_copy_tensor_args *args)
{
    return args->shape[0] * args->shape[1] * args->shape[2] * vxsi_tensor_runs(args);
}

static void copy_items(void *args, uint64_t begin, uint64_t end)
{
    const vxsi_copy_tensor_args own = *(const vxsi_copy_tensor_args *)args;
    for (uint64_t item = begin; item < end; item++) {
        vxsi_copy_tensor_item(&own, item);
    }
}

static vxs_status copy_on_device(vxs_device_mesh *devices, vxsi_copy_tensor_args args,
                                 uint32_t *changed)
{
    vxsi_shares one = vxsi_shares_leader(1);
    VXSI_OWNED(vxs_array) from = NULL;
    VXSI_OWNED(vxs_array) to = NULL;
    VXSI_OWNED(vxs_array) flag = NULL;
    VXSI_TRY(vxsi_array_borrow(devices, args.from.data, one, true, args.from.size, &from));
    VXSI_TRY(vxsi_array_borrow(devices, args.to.data, one, true, args.to.size, &to));
    VXSI_TRY(changed ? vxsi_array_create_zeroed(devices, one, sizeof *changed, &flag) : VXS_OK);
    vxsi_launch launch =
        VXSI_LAUNCH(copy_tensor, &args, devices, vxsi_shares_leader(item_count(&args)));
    vxsi_reads(&launch, &args.from.data, from);
    vxsi_writes(&launch, &args.to.data, to);
    vxsi_writes(&launch, &args.changed, flag);
    VXSI_TRY(vxsi_run(&launch));
    return changed ? vxsi_array_download(flag, VXSI_LEADER, changed) : VXS_OK;
}

static vxs_status check_pair(const vxs_tensor *from, const vxs_tensor *to, uint64_t *count)
{
    VXSI_TRY(vxsi_check_tensor(from, count));
    VXSI_TRY(vxsi_check_tensor(to, count));
    VXSI_REQUIRE(from->memory == to->memory && from->axes == to->axes &&
                     memcmp(from->shape, to->shape, to->axes * sizeof *to->shape) == 0,
                 "the tensors differ in shape or in memory");
    VXSI_REQUIRE(to->type != VXS_TENSOR_BFLOAT16, "bfloat16 can only be read");
    return VXS_OK;
}

vxs_status vxs_tensor_copy(vxs_device_mesh *device_mesh, const vxs_tensor *from,
                           const vxs_tensor *to, const vxs_tensor_copy_options *options,
                           bool *is_exact)
{
    VXSI_ENTER(device_mesh);
    VXSI_START(vxs_tensor_copy_options, ours, options);
    uint64_t count = 0;
    uint32_t changed = 0;
    VXSI_TRY(check_pair(from, to, &count));
    vxsi_copy_tensor_args args = plan(from, to);
    args.offset = ours.offset;
    if (count && from->memory == VXS_MEMORY_DEVICE) {
        VXSI_TRY(vxsi_finish(device_mesh,
                             copy_on_device(device_mesh, args, is_exact ? &changed : NULL)));
    } else if (count) {
        args.changed = is_exact ? &changed : NULL;
        VXSI_TRY(vxsi_cancellable_for(&device_mesh->threads, item_count(&args), RUNS_PER_TASK,
                                      copy_items, &args));
    }
    if (is_exact) {
        *is_exact = !changed;
    }
    return vxsi_progress_report(&ours.progress, 1);
}
