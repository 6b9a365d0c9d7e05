#pragma once

#include <cstdint>
#include <span>

#include "core/bytes.h"
#include "core/error.h"

namespace serrate {

/// Keys with their ids and counts, as the borrowed buffers of Arrow columns, which may have come from a file.
struct LentEntries {
  std::span<const int32_t> offsets;
  std::span<const uint8_t> bytes;
  std::span<const int64_t> ids;
  /// -1 where a key has none.
  std::span<const int64_t> counts;

  /// Checks each entry, and calls `visit` with its key, id and count.
  template <class Visit>
  void ForEach(const Visit& visit) const {
    const auto malformed = [] { return Error(ErrorCode::kIncompatible, "its keys are malformed. Fit it again."); };
    if (!ids.empty() && (offsets.size() <= ids.size() || counts.size() < ids.size())) throw malformed();
    for (size_t i = 0; i < ids.size(); ++i) {
      const int32_t begin = offsets[i];
      const int32_t end = offsets[i + 1];
      if (begin < 0 || begin > end || static_cast<size_t>(end) > bytes.size() || counts[i] < -1) throw malformed();
      visit(Bytes{bytes.data() + begin, static_cast<uint32_t>(end - begin)}, ids[i], counts[i]);
    }
  }
};

}  // namespace serrate
