#pragma once

#include <cstdint>
#include <vector>

#include "fit/spill_file.h"
#include "ops/key_counter.h"

namespace serrate {

/// A list of counted keys in a spill file. Each is its word, and then its count or, for a long key, its record.
struct SpilledKeys {
  std::vector<SpillFile::Extent> blocks;
  uint64_t keys = 0;
  /// What the records of its long keys take.
  uint64_t record_units = 0;

  void Add(const SpilledKeys& other) {
    blocks.insert(blocks.end(), other.blocks.begin(), other.blocks.end());
    keys += other.keys;
    record_units += other.record_units;
  }
};

/// Makes one list. It borrows the file, which many writers may share.
class SpillWriter {
 public:
  explicit SpillWriter(SpillFile& file) : file_(&file) {}

  void Add(const CountedKey& key) {
    ++written_.keys;
    block_.push_back(key.word);
    if (key.record == nullptr) {
      block_.push_back(key.count);
    } else {
      const auto* units = reinterpret_cast<const uint64_t*>(key.record);
      block_.insert(block_.end(), units, units + key.record->units());
      written_.record_units += key.record->units();
    }
    if (block_.size() >= kBlockUnits) Flush();
  }

  const SpilledKeys& Finish() {
    if (!block_.empty()) Flush();
    return written_;
  }

 private:
  /// 16 KiB: enough that a system call costs little, and little enough to hold one for each of many lists.
  static constexpr size_t kBlockUnits = 2048;

  void Flush() {
    written_.blocks.push_back(file_->Append(block_));
    block_.clear();
  }

  SpillFile* file_;
  std::vector<uint64_t> block_;
  SpilledKeys written_;
};

/// Borrows the file and the list.
class SpillReader {
 public:
  SpillReader(const SpillFile& file, const SpilledKeys& list) : file_(&file), list_(&list) {}

  /// False at the end. The key lasts until the next call.
  bool Next(CountedKey& key) {
    if (at_ == block_.size()) {
      if (next_block_ == list_->blocks.size()) return false;
      file_->Read(list_->blocks[next_block_++], block_);
      at_ = 0;
    }
    const uint64_t word = block_[at_++];
    const auto* record = IsLongWord(word) ? reinterpret_cast<const KeyRecord*>(&block_[at_]) : nullptr;
    key = {static_cast<int64_t>(block_[at_]), word, record};
    at_ += record == nullptr ? 1 : record->units();
    return true;
  }

 private:
  const SpillFile* file_;
  const SpilledKeys* list_;
  std::vector<uint64_t> block_;
  size_t next_block_ = 0;
  size_t at_ = 0;
};

}  // namespace serrate
