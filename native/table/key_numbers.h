#pragma once

#include <cstdint>
#include <memory>

#include "ops/key_counter.h"
#include "ops/vocabulary.h"

namespace serrate {

/// Numbers keys from 0, in the order in which they first come.
class KeyNumbers {
 public:
  uint32_t Add(Bytes key) {
    const uint32_t known = Find(key);
    if (known != kNoIndex) return known;
    const uint32_t number = size();
    numbers_.Add(key, int64_t{number} + 1);
    keys_->Append(key, number, kNoCount);
    return number;
  }

  /// kNoIndex for a key that has not come.
  uint32_t Find(Bytes key) const { return static_cast<uint32_t>(numbers_.CountOf(key) - 1); }

  void Prefetch(Bytes key) const { numbers_.Prefetch(WordOf(key)); }

  uint32_t size() const { return static_cast<uint32_t>(keys_->size()); }
  /// Each key's id is its number.
  const std::shared_ptr<Vocabulary>& keys() const { return keys_; }

 private:
  /// Stores number + 1 as the count, so that 0 means absent.
  KeyCounter numbers_{InstructionSet::kPortable};
  std::shared_ptr<Vocabulary> keys_ = std::make_shared<Vocabulary>();
};

}  // namespace serrate
