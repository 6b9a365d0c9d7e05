#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "core/constant_uploader.h"
#include "core/page_array.h"
#include "formats/arrow/lent_entries.h"
#include "ops/key_records.h"
#include "ops/lookup.h"

namespace serrate {

/// The count of a key that was given without one.
constexpr int64_t kNoCount = -1;

/// Keys in order, each with an id and a count. One thread appends them all; after that it never changes, and is safe
/// from many.
class Vocabulary {
 public:
  void Reserve(size_t keys, size_t record_units = 0) {
    words_.reserve(keys);
    records_.Reserve(record_units);
  }
  void Append(Bytes key, int64_t id, int64_t count);

  /// Appends the next entries of `total_keys`, and puts them in the table at once. So it needs no list of keys, which
  /// takes almost half as much again, and is made from the table if a key beyond the first few is ever asked for.
  /// Throws if a key is there twice, or is one too many. It does not mix with `Append`.
  void AppendToTable(const LentEntries& entries, size_t total_keys);

  size_t size() const { return size_; }
  /// -1 where there are no keys.
  int64_t largest_id() const { return largest_id_; }
  /// It may point into `buffer`.
  Bytes KeyAt(size_t position, KeyBuffer& buffer) const;
  int32_t IdAt(size_t position) const;
  int64_t CountAt(size_t position) const;
  /// The first key with that id.
  std::optional<size_t> PositionOf(int64_t id) const;

  int64_t TotalCount() const;
  /// Up to `most` positions, by falling count.
  std::vector<size_t> MostCommon(size_t most) const;

  /// Builds the table on first use. Throws if a key is there twice.
  VocabularyView View() const;
  VocabularyView View(const ConstantUploader& upload) const;

 private:
  /// Fitted counts fall, so a long vocabulary has few runs.
  struct CountRun {
    size_t end;
    int64_t count;
  };

  size_t record_units() const { return records_.units().size(); }
  /// Whether they go on counting up from the last id.
  bool IsContinuedBy(std::span<const int64_t> ids) const;
  /// What `words_` holds for a key. A long one gets its record.
  uint64_t ListedWord(uint64_t word, Bytes key, int64_t id);
  void ExtendCounts(size_t end, int64_t count);
  /// `words` are those of the last positions.
  void Insert(std::span<const uint64_t> words, const PageArray<Bucket>& buckets) const;
  void ListWordsOfTable(uint64_t* words) const;
  uint64_t WordAt(size_t position) const;

  /// A key's exact word, or for a long one the tag under the place of its record.
  /// After `AppendToTable`, only the first few may be here, and the rest in `restored_` if they have been needed.
  std::vector<uint64_t> words_;
  size_t size_ = 0;
  KeyRecords records_;
  std::vector<CountRun> counts_;
  int32_t first_id_ = 0;
  int64_t largest_id_ = -1;
  /// Empty while ids count up from `first_id_`.
  std::vector<int32_t> ids_;

  mutable std::mutex derived_mutex_;
  mutable PageArray<Bucket> buckets_;
  mutable std::atomic<bool> is_restored_ = false;
  mutable PageArray<uint64_t> restored_;
  mutable std::vector<uint32_t> positions_by_id_;
};

}  // namespace serrate
