#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/chunk.h"
#include "ops/faults.h"

namespace serrate {

struct EncodeOptions {
  /// Encodes only these rows of the chunk.
  std::optional<std::span<const uint32_t>> rows;
  /// The chunk is in the executor's memory already.
  bool is_placed = false;
  /// On the CPU only: receives the first fault.
  Fault* first_fault = nullptr;
  /// On the CPU only: receives each output's column as it is just before its leaves are encoded.
  std::vector<Column>* shaped = nullptr;
  /// Called with the bad rows while the text that `first_fault` and `shaped` borrow is still there.
  std::function<void(const std::vector<uint32_t>&)> inspect;
};

/// Bad rows keep their place, with harmless values.
struct Encoding {
  std::shared_ptr<const EncodedChunk> chunk;
  /// Ascending.
  std::vector<uint32_t> bad_rows;
};

}  // namespace serrate
