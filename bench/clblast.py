"""CLBlast's float matrix product on the first OpenCL device, with its operands already there."""

import ctypes
from collections.abc import Callable
from ctypes import byref, c_float, c_size_t, c_uint64, c_void_p

import numpy as np

ALL_DEVICES, READ_WRITE_COPY, ROW_MAJOR, NO_TRANSPOSE = 0xFFFFFFFF, 1 | 32, 101, 111


def square_product(size: int) -> Callable[[], None]:
    cl, blas = ctypes.CDLL("libOpenCL.so.1"), ctypes.CDLL("libclblast.so.1")
    for function in (cl.clCreateContext, cl.clCreateCommandQueue, cl.clCreateBuffer):
        function.restype = c_void_p
    platform, device = c_void_p(), c_void_p()
    cl.clGetPlatformIDs(1, byref(platform), None)
    cl.clGetDeviceIDs(platform, c_uint64(ALL_DEVICES), 1, byref(device), None)
    context = c_void_p(cl.clCreateContext(None, 1, byref(device), None, None, None))
    queue = c_void_p(cl.clCreateCommandQueue(context, device, c_uint64(0), None))
    values = np.random.default_rng(0).random((size, size), np.float32)
    content = c_uint64(READ_WRITE_COPY), c_size_t(values.nbytes), c_void_p(values.ctypes.data)
    n = c_size_t(size)
    a, b, c = (
        (c_void_p(cl.clCreateBuffer(context, *content, None)), c_size_t(0), n) for _ in "abc"
    )

    def run() -> None:
        layout = ROW_MAJOR, NO_TRANSPOSE, NO_TRANSPOSE, n, n, n
        if code := blas.CLBlastSgemm(
            *layout, c_float(1), *a, *b, c_float(0), *c, byref(queue), None
        ):
            raise RuntimeError(f"CLBlast failed with code {code}")
        cl.clFinish(queue)

    return run
