"""Maps another process's GPU memory, through the CUDA driver's own library."""

import ctypes
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from ctypes import POINTER, byref, c_char_p, c_int, c_uint, c_uint64, c_void_p
from typing import Any

from serrate._error import SerrateError

LIBRARY = "libcuda.so.1"
HANDLE_BYTES = 64
# CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS, the only flag that the driver takes.
LAZY_PEER_ACCESS = 1


class _Handle(ctypes.Structure):
    """CUipcMemHandle. It is passed by value, which ctypes does for a structure and not for an array."""

    _fields_ = (("reserved", ctypes.c_ubyte * HANDLE_BYTES),)


ARGUMENTS: dict[str, list[Any]] = {
    "cuInit": [c_uint],
    "cuGetErrorName": [c_int, POINTER(c_char_p)],
    "cuDeviceGetByPCIBusId": [POINTER(c_int), c_char_p],
    "cuDevicePrimaryCtxRetain": [POINTER(c_void_p), c_int],
    "cuDevicePrimaryCtxRelease_v2": [c_int],
    "cuCtxPushCurrent_v2": [c_void_p],
    "cuCtxPopCurrent_v2": [POINTER(c_void_p)],
    "cuCtxSynchronize": [],
    "cuIpcOpenMemHandle_v2": [POINTER(c_uint64), _Handle, c_uint],
    "cuIpcCloseMemHandle": [c_uint64],
}


def _load() -> ctypes.CDLL:
    try:
        library = ctypes.CDLL(LIBRARY)
        for name, types in ARGUMENTS.items():
            getattr(library, name).argtypes = types
    except (OSError, AttributeError) as error:
        raise SerrateError(f"cannot load the NVIDIA driver: {error}. Install it, or use read_batches.") from error
    return library


class Gpu:
    """One GPU's mappings, in its primary context, which PyTorch uses too. The current context is left alone."""

    def __init__(self, bus_id: str) -> None:
        self._library = _load()
        self._addresses: dict[bytes, int] = {}
        self._context = c_void_p()
        device = c_int()
        self._call("cuInit", 0)
        cure = f"Make the GPU at {bus_id} visible to this process: see CUDA_VISIBLE_DEVICES."
        self._call("cuDeviceGetByPCIBusId", byref(device), bus_id.encode(), cure=cure)
        self.index = device.value
        self._call("cuDevicePrimaryCtxRetain", byref(self._context), self.index)

    def _call(self, name: str, *arguments: object, cure: str = "Check the GPU with nvidia-smi.") -> None:
        if status := getattr(self._library, name)(*arguments):
            text = c_char_p()
            self._library.cuGetErrorName(status, byref(text))
            raise SerrateError(f"{name} failed with {text.value.decode() if text.value else status}. {cure}")

    @contextmanager
    def _current(self) -> Iterator[None]:
        self._call("cuCtxPushCurrent_v2", self._context)
        try:
            yield
        finally:
            self._call("cuCtxPopCurrent_v2", byref(c_void_p()))

    def address_of(self, handle: bytes) -> int:
        """A handle is opened once, as later batches reuse its memory."""
        if handle not in self._addresses:
            address = c_uint64()
            cure = "The process that shared the batch must be on this machine, with its encoder still open."
            with self._current():
                opaque = _Handle.from_buffer_copy(handle)
                self._call("cuIpcOpenMemHandle_v2", byref(address), opaque, LAZY_PEER_ACCESS, cure=cure)
            self._addresses[handle] = address.value
        return self._addresses[handle]

    def close(self) -> None:
        """Waits for the kernels that may be reading. Every step is taken, even after one fails."""
        with ExitStack() as steps:
            steps.callback(self._call, "cuDevicePrimaryCtxRelease_v2", self.index)
            steps.enter_context(self._current())
            for address in self._addresses.values():
                steps.callback(self._call, "cuIpcCloseMemHandle", address)
            self._call("cuCtxSynchronize")
