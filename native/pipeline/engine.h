#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "backend/backend.h"
#include "core/chunk.h"

namespace serrate {

/// A program with the backend that runs it.
struct Runner {
  std::shared_ptr<Backend> backend;
  std::shared_ptr<const Program> program;
};

/// Only the first few bad rows of a run get a message. The rest are counted.
constexpr size_t kWordedBadRows = 5;

/// The wanted rows of a chunk, encoded. Bad rows keep their place among them.
struct EncodedRows {
  std::shared_ptr<const EncodedChunk> chunk;
  uint32_t rows = 0;
  /// Ascending.
  std::vector<uint32_t> bad_rows;
  /// For the first of the bad rows.
  std::vector<Error> errors;
};

/// One plan on the processor that does the work, and on the CPU, which describes bad rows. They may be the same.
/// Safe from many threads.
struct Engine {
  Runner main;
  Runner cpu;

  EncodedRows Encode(const Chunk& chunk, EncodeOptions options = {}) const;
};

}  // namespace serrate
