"""Arrays on a real GPU, beside PyTorch, CuPy and JAX. It also runs without pytest: python3 test_gpu.py."""

import functools
import importlib
import json
import os
import sys
import tempfile
import traceback
from unittest import SkipTest

import numpy as np

import voxspan

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"

SHAPE = (96, 100, 104)
SPIN = "extern \"C\" __global__ void spin(long long n) { long long t = clock64(); while (clock64() - t < n) {} }"
LONG_CYCLES = 500_000_000


@functools.cache
def gpu():
    try:
        return voxspan.Devices("cuda:0", memory="peer")
    except voxspan.Error as error:
        raise SkipTest(f"no GPU: {error}") from None


def beside(name):
    gpu()
    try:
        return importlib.import_module(name)
    except ImportError:
        raise SkipTest(f"no {name}") from None


def noise(dtype="float32"):
    return np.random.default_rng(1).uniform(1, 100, SHAPE).astype(dtype)


def blurred(array, devices):
    return voxspan.from_array(array, devices=devices).blur(sigma=1.5)


def check(found, source):
    expected = blurred(source, voxspan.Devices("cpu")).to_array()
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
    assert found.tobytes() == expected.tobytes()


def test_a_host_array_goes_to_the_gpu_and_back():
    for array in (noise(), noise("uint8")[::-1, :, ::2], np.asfortranarray(noise())):
        check(blurred(array, gpu()).to_array(), array)
        on_gpu = blurred(array, gpu()).to_array(on_device=True)
        check(np.asarray(on_gpu), array)
        check(np.asarray(on_gpu._moved_to_cpu()), array)


def test_a_tensor_on_a_side_stream_never_visits_the_host():
    torch = beside("torch")
    source, stream = torch.from_numpy(noise()).cuda(), torch.cuda.Stream()
    blurred(source, gpu()).to_array(on_device=True)  # Loading the kernels would wait for every stream.
    tensor = torch.zeros_like(source)
    torch.cuda.synchronize()
    activities = [torch.profiler.ProfilerActivity.CPU, torch.profiler.ProfilerActivity.CUDA]
    with torch.profiler.profile(activities=activities) as profile, torch.cuda.stream(stream):
        torch.cuda._sleep(LONG_CYCLES)
        torch.mul(source, 2, out=tensor)
        result = torch.from_dlpack(blurred(tensor, gpu())).clone()
        stream.synchronize()
    check(result.cpu().numpy(), noise() * 2)
    assert any("vxsi_" in event.name for event in profile.events()), "the profiler saw none of our kernels"
    # The library reads back a few counts, but nothing as large as one slice.
    assert sum(host_copy_sizes(profile)) < SHAPE[1] * SHAPE[2] * 4, host_copy_sizes(profile)


@functools.cache
def host_copy_sizes(profile):
    """Only the trace gives the size of a copy."""
    with tempfile.TemporaryDirectory() as folder:
        profile.export_chrome_trace(path := os.path.join(folder, "trace.json"))
        with open(path) as file:
            events = json.load(file)["traceEvents"]
    return [each["args"]["bytes"] for each in events if each.get("name", "").startswith(("Memcpy DtoH", "Memcpy HtoD"))]


def test_memory_is_not_reused_while_a_borrower_still_reads_it():
    torch = beside("torch")
    grid, other = voxspan.from_array(noise(), devices=gpu()), voxspan.from_array(-noise(), devices=gpu())
    with torch.cuda.stream(torch.cuda.Stream()):
        lent = torch.from_dlpack(grid)
        result = lent * 0
        torch.cuda._sleep(LONG_CYCLES)
        torch.mul(lent, 1, out=result)
        del lent
        other.to_array(on_device=True)
        assert np.array_equal(result.cpu().numpy(), noise())


def test_torch_types_samples_rays_segments_and_meshes():
    torch = beside("torch")
    for dtype in (torch.uint8, torch.int64, torch.float16, torch.bfloat16, torch.bool):
        tensor = torch.from_numpy(noise()).cuda().to(dtype).permute(2, 0, 1)[::2]
        back = torch.from_dlpack(voxspan.from_array(tensor, devices=gpu()).to_array(on_device=True))
        assert torch.equal(back.float(), tensor.float()), dtype
    ball, twin = (voxspan.sphere(radius=10, voxel=0.5, devices=each) for each in (gpu(), voxspan.Devices("cpu")))
    points = np.random.default_rng(2).uniform(-11, 11, (1000, 3))
    there = torch.from_numpy(points).cuda()
    mesh = voxspan.from_vertices(*(torch.from_dlpack(ball.to_mesh().to_array(part, on_device=True))
                                   for part in ("vertices", "triangles")), radii=1, devices=gpu())
    found = [*ball.sample(there, gradients=True), *ball.cast_rays(there, (0, 0, 1)), *ball.to_voxels(on_device=True),
             ball.segments()[0].values[0], ball.segments()[0].masks, mesh.to_array("triangles", on_device=True)]
    expected = [*twin.sample(points, gradients=True), *twin.cast_rays(points, (0, 0, 1)), *twin.to_voxels(),
                twin.segments()[0].values[0], twin.segments()[0].masks, twin.to_mesh().triangles]
    for number, (ours, theirs) in enumerate(zip(found, expected, strict=True)):
        assert torch.from_dlpack(ours).cpu().numpy().tobytes() == np.asarray(theirs).tobytes(), number


def test_cupy_on_a_side_stream():
    cupy = beside("cupy")
    source, spin = cupy.asarray(noise()), cupy.RawKernel(SPIN, "spin")
    spin((1,), (1,), (np.int64(1),))
    array = cupy.multiply(source, np.float32(0))
    blurred(source[::-1], gpu()).to_array(on_device=True)
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True):
        spin((1,), (1,), (np.int64(LONG_CYCLES),))
        cupy.multiply(source, np.float32(2), out=array)
        result = cupy.from_dlpack(blurred(array[::-1], gpu())).get()
    check(result, noise()[::-1] * 2)


def test_jax_after_long_work():
    jax = beside("jax")
    if jax.default_backend() != "gpu":
        raise SkipTest("JAX has no GPU")

    @jax.jit
    def slowly_doubled(array, square):
        square = jax.lax.fori_loop(0, 50, lambda _, each: each @ each, square)
        return array * 2 * square[0, 0]

    array = slowly_doubled(jax.numpy.asarray(noise()), jax.numpy.eye(4096))
    grid = blurred(array, gpu())
    result = jax.numpy.from_dlpack(grid.to_array(on_device=True))
    assert {device.platform for device in result.devices()} == {"gpu"}
    check(np.asarray(result), noise() * 2)
    values = grid.segments()[0].values[0]
    assert np.array_equal(np.asarray(jax.numpy.from_dlpack(values)), np.asarray(values))


def main():
    failures = 0
    for name, test in [each for each in globals().items() if each[0].startswith("test_")]:
        try:
            test()
            print("ok", name)
        except SkipTest as reason:
            print("skipped", name, reason)
        except Exception:
            failures += 1
            print("FAILED", name, traceback.format_exc())
    return failures


if __name__ == "__main__":
    sys.exit(main())
