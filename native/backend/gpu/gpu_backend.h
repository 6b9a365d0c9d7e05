#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "backend/backend.h"
#include "backend/gpu/driver.h"

namespace serrate {

class Streams;

/// The operators on one GPU, whichever driver is behind it.
class GpuBackend final : public Backend {
 public:
  explicit GpuBackend(std::unique_ptr<Driver> driver);
  ~GpuBackend() override;

  ConstantUploader uploader() override;
  std::shared_ptr<const Program> Compile(std::shared_ptr<const Plan> plan) override;
  EncodedRows Encode(const Program& program, const Chunk& chunk, const EncodeOptions& options) override;
  std::shared_ptr<const EncodedChunk> Gather(std::span<const Slice> slices, std::span<const uint32_t> order) override;
  void Measure(const Program& program, std::span<MeasuredBatch* const> batches, const DrawKey& first,
               Destination destination) override;
  void Write(const Program& program, const MeasuredBatch& batch, uint8_t* host_buffer) override;

  /// Where the text of a raw chunk must be.
  const std::shared_ptr<Memory>& pinned_memory() const;
  /// For when its encoder is closed, as a batch may keep the backend alive for long after.
  void FreeIdleMemory();
  /// Starts to encode chunks, which may be raw, and returns before the GPU has finished.
  PendingRows Queue(const Program& program, std::span<Chunk> chunks);

  void Download(const uint8_t* from, std::span<uint8_t> host);
  SharedBuffer Share(const Slab& batch);
  /// Whether it finds the cells of a sample text as the CPU does.
  bool PassesCellCheck();

  /// For the benchmark: the seconds that so many runs of the operators take over Arrow that is already in place.
  double TimeKernels(const Program& program, Chunk chunk, uint32_t runs);
  /// Likewise, so many copies from page-locked memory.
  double TimeUploads(size_t size_bytes, uint32_t copies);

 private:
  struct Resident {
    /// So that no other array comes to have the same address.
    std::shared_ptr<const void> owner;
    std::unique_ptr<Slab> copy;
  };

  const void* UploadOnce(const std::shared_ptr<const void>& owner, const void* host, size_t size_bytes);

  const std::unique_ptr<Streams> streams_;
  /// Apart from the rest, as other processes may open these.
  const std::shared_ptr<Memory> batch_memory_;
  std::mutex resident_mutex_;
  std::map<const void*, Resident> resident_;
};

}  // namespace serrate
