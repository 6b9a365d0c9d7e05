#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "backend/backend.h"
#include "backend/gpu/gpu_backend.h"
#include "core/chunk.h"

namespace serrate {

/// A program with the backend that runs it.
struct Runner {
  std::shared_ptr<Backend> backend;
  std::shared_ptr<const Program> program;
};

/// Only the first few bad rows of a run get a message. The rest are counted.
constexpr size_t kDescribedBadRows = 5;

/// One plan on the processor that does the work, and on the CPU, which describes bad rows. They may be the same.
/// Safe from many threads.
struct Engine {
  Runner main;
  Runner cpu;

  bool reads_row_hashes() const { return cpu.program->plan().reads_row_hashes; }
  /// Null where the CPU does the work.
  GpuBackend* gpu() const { return dynamic_cast<GpuBackend*>(main.backend.get()); }

  /// The chunk must have columns.
  EncodedRows Encode(const Chunk& chunk, EncodeOptions options = {}) const;
  /// On a GPU only: the same for several chunks, which may be raw, without waiting.
  PendingRows Queue(std::span<Chunk> chunks) const;
};

}  // namespace serrate
