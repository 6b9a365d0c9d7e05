#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "ops/key_counter.h"
#include "ops/vocabulary.h"

namespace serrate {

/// The most common of the keys that were too rare to keep, whose counts a later fit goes on from. Which they are does
/// not depend on the order in which they come. One thread at a time.
class RareKeys {
 public:
  /// About a megabyte, saved or loaded.
  static constexpr size_t kMostKeys = 65536;

  void Offer(const CountedKey& key) {
    const Entry entry{key.count, key.word};
    if (!(entry < cutoff_)) return;
    if (key.record != nullptr) long_keys_.push_back({entry, std::string(TextOf(key.LongKey()))});
    entries_.push_back(entry);
    if (entries_.size() >= 2 * kMostKeys) Prune();
  }

  void Absorb(RareKeys other);

  bool empty() const { return entries_.empty(); }
  /// By falling count. It is sorted only now, as few fits are ever extended.
  std::shared_ptr<Vocabulary> List() const;

 private:
  struct Entry {
    int64_t count;
    uint64_t word;

    /// Ties go by an odd multiple of the word, so that no kind of key is favoured. It takes no branch.
    bool operator<(const Entry& other) const {
      constexpr uint64_t kOdd = 0x9E3779B97F4A7C15;
      return (count > other.count) | ((count == other.count) & (word * kOdd < other.word * kOdd));
    }
  };

  struct LongKey {
    Entry entry;
    std::string bytes;
  };

  /// Drops most of the entries that are not among the best, and none that is.
  void Prune();

  std::vector<Entry> entries_;
  /// Those of the entries that a word does not spell.
  std::vector<LongKey> long_keys_;
  /// Every entry that is left is better.
  Entry cutoff_{0, 0};
};

}  // namespace serrate
