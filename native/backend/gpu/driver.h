#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

namespace serrate {

/// What another process needs to open a device buffer.
struct SharedBuffer {
  /// A cudaIpcMemHandle_t.
  std::array<uint8_t, 64> handle = {};
  /// Names the GPU however that process numbers them.
  std::string bus_id;
};

/// All that Serrate asks of one GPU. Safe from many threads, one to a stream. A failure throws a DEVICE error.
///
/// A call that takes a stream only queues work, which runs in that stream's order at any time up to its next Wait.
/// Until then the memory that it names must stay as it is. Streams are in no order among themselves.
class Driver {
 public:
  enum class Space : uint8_t {
    kDevice,
    kPinned,  // Page-locked host memory, which the GPU copies without the CPU.
  };
  struct Stream {};
  /// Which GPU a thread has current, if any.
  using Context = void*;

  virtual ~Driver() = default;

  /// Every other call comes between these two, on the same thread. Returns what was current before.
  virtual Context MakeCurrent() = 0;
  virtual void Restore(Context previous) noexcept = 0;

  /// Aligned to 256 bytes.
  virtual void* Allocate(Space space, size_t size_bytes) = 0;
  virtual void Free(Space space, void* allocation) noexcept = 0;
  virtual SharedBuffer Share(void* allocation) = 0;

  virtual Stream* NewStream() = 0;
  virtual void DeleteStream(Stream* stream) noexcept = 0;
  /// Sleeps until the stream's work has ended.
  virtual void Wait(Stream* stream) = 0;

  virtual void Upload(Stream* stream, void* device, const void* pinned, size_t size_bytes) = 0;
  virtual void Download(Stream* stream, void* pinned, const void* device, size_t size_bytes) = 0;
  virtual void Zero(Stream* stream, void* device, size_t size_bytes) = 0;

  /// `kind` is a place in SingleKernels. The kernel is on the host, and is copied at once. No count here is 0.
  virtual void Launch(Stream* stream, size_t kind, const void* kernel, uint32_t count) = 0;
  /// `kind` is a place in BatchedKernels. `launches` is an array of KernelLaunch on the device, of 65,535 at most.
  virtual void LaunchMany(Stream* stream, size_t kind, const void* launches, uint32_t launch_count,
                          uint32_t largest_count) = 0;

  struct ScanArrays {
    /// `count` counts, which become count + 1 offsets.
    uint32_t* counts;
    uint32_t count;
    uint64_t* total;
  };
  virtual size_t ScanWorkBytes(const ScanArrays& arrays) = 0;
  virtual void Scan(Stream* stream, const ScanArrays& arrays, void* work, size_t work_bytes) = 0;
};

}  // namespace serrate
