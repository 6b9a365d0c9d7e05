#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "ops/vocabulary.h"

namespace serrate {

/// The buffers of an Arrow text column.
struct KeyTexts {
  std::vector<int32_t> offsets{0};
  std::vector<uint8_t> bytes;
};

/// The keys of these ids, which must all have one. Bytes that are not UTF-8 become U+FFFD, as they do in JavaScript.
KeyTexts KeyTextsOf(const Vocabulary& vocabulary, std::span<const uint32_t> ids);

/// A run of a value-counts file, which is a JSON list with a `[key,count]` pair on each line.
struct ValueCountsText {
  std::vector<uint8_t> bytes;
  /// The position of the first key that is not in it. The run that reaches the last key closes the list.
  size_t end = 0;
};

/// About `size_bytes` of that file, from the key at `first`. Throws, naming `feature`, at a key that is not UTF-8.
ValueCountsText FormatValueCounts(const Vocabulary& vocabulary, size_t first, size_t size_bytes,
                                  const std::string& feature);

}  // namespace serrate
