#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "core/chunk.h"
#include "graph/encoding.h"
#include "graph/layout.h"
#include "graph/program.h"

namespace serrate {

enum class Destination : uint8_t { kHost, kDevice };

/// A processor with the memory that it holds for one encoder. Safe from many threads. Each call has finished its work
/// when it returns. A backend must outlive the programs that it compiled.
class Backend {
 public:
  virtual ~Backend() = default;

  /// Copies constant arrays to the processor's memory: each once, however many programs use it.
  virtual ConstantUploader uploader() = 0;
  virtual std::shared_ptr<const Program> Compile(std::shared_ptr<const Plan> plan) = 0;

  /// The chunk must have columns, and at least one row to encode.
  virtual EncodedRows Encode(const Program& program, const Chunk& chunk, const EncodeOptions& options) = 0;
  /// Numbers the rows of the slices from 0, and returns those in `order`. There must be at least one slice.
  virtual std::shared_ptr<const EncodedChunk> Gather(std::span<const Slice> slices,
                                                     std::span<const uint32_t> order) = 0;
  /// Samples successive batches, of which `first` is the first's key, and finds their layouts. A GPU assembles
  /// them too.
  virtual void Measure(const Program& program, std::span<MeasuredBatch* const> batches, const DrawKey& first,
                       Destination destination) = 0;
  /// For a batch that is bound for the host. `host_buffer` holds at least the layout's size.
  virtual void Write(const Program& program, const MeasuredBatch& batch, uint8_t* host_buffer) = 0;
};

}  // namespace serrate
