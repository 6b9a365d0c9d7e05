#pragma once

#include <cstdint>
#include <vector>

#include "ops/key_word.h"

namespace serrate {

/// Owns the bytes of long keys.
class KeyRecords {
 public:
  /// Returns where the record is.
  uint64_t Append(Bytes key, int64_t payload) {
    const uint64_t at = units_.size();
    units_.resize(at + KeyRecord{payload, key.size}.units());
    (*this)[at] = {payload, key.size};
    memcpy(&(*this)[at] + 1, key.data, key.size);
    return at;
  }

  void Reserve(size_t units) { units_.reserve(units); }

  KeyRecord& operator[](uint64_t at) { return *reinterpret_cast<KeyRecord*>(units_.data() + at); }
  const KeyRecord& operator[](uint64_t at) const { return *reinterpret_cast<const KeyRecord*>(units_.data() + at); }
  const std::vector<uint64_t>& units() const { return units_; }

 private:
  std::vector<uint64_t> units_;
};

}  // namespace serrate
