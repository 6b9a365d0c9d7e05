#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "backend/device_buffer.h"
#include "core/chunk.h"
#include "pipeline/encoding.h"
#include "pipeline/layout.h"
#include "pipeline/program.h"

namespace serrate {

/// A processor with the memory that it holds for one encoder. Safe from many threads. Each call has finished its work
/// when it returns. A backend must outlive the programs that it compiled.
class Backend {
 public:
  virtual ~Backend() = default;

  /// An array is copied once at most, however often it is kept.
  virtual Keeper keeper() = 0;
  virtual std::shared_ptr<const Program> Compile(std::shared_ptr<const Plan> plan) = 0;

  virtual Encoding Encode(const Program& program, const Chunk& chunk, const EncodeOptions& options) = 0;
  /// Numbers the rows of the slices from 0, and returns those in `order`. There must be at least one slice.
  virtual std::shared_ptr<const EncodedChunk> Gather(std::span<const Slice> slices,
                                                     std::span<const uint32_t> order) = 0;
  /// Samples, and finds the layout of the batch.
  virtual MeasuredBatch Measure(const Program& program, std::vector<Slice> slices, const Occasion& occasion) = 0;
  /// `host_buffer` holds at least the layout's size.
  virtual void Assemble(const Program& program, const MeasuredBatch& batch, uint8_t* host_buffer) = 0;

  /// The same into the backend's own memory.
  virtual std::shared_ptr<DeviceBuffer> AssembleInPlace(const Program& program, const MeasuredBatch& batch) = 0;
  virtual void Download(const uint8_t* from, std::span<uint8_t> host) = 0;
  virtual SharedBuffer Share(const DeviceBuffer& buffer) = 0;

  /// For the benchmark: the seconds that so many runs of the operators take over a chunk that is already in place.
  virtual double TimeKernels(const Program& program, const Chunk& chunk, uint32_t runs) = 0;
};

}  // namespace serrate
