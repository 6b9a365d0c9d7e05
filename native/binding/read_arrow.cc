#include "binding/read_arrow.h"

#include <atomic>
#include <utility>

#include "binding/values.h"

namespace serrate {
namespace {

/// The items of a description, which is an array because indices are read faster than names.
enum Item : uint8_t { kFormat, kLength, kFirstBit, kValidity, kBuffers, kChildren, kDictionaryId, kDictionaryParts };

}  // namespace

ArrowBatch ArrowBatchReader::Read(const Napi::Value& value) {
  previous_ = std::exchange(current_, {});
  const Fields fields(value);
  const uint32_t begin = fields.Index("begin");
  const uint32_t rows = fields.Index("rows");
  rows_read_ = rows - std::min(begin, rows);
  is_partial_ = fields.Has("begin");
  ArrowBatch batch{begin, rows, ListIn(fields["columns"], [&](const Napi::Value& column) { return ReadArray(column); }),
                   DecimalIn(fields)};
  batch.kept_columns = fields.Index("keptColumns");
  for (const uint32_t place : ListIn(fields["sharedColumns"], IndexIn)) batch.columns.at(place).is_shared = true;
  if (shared_) {
    shared_->all.insert(current_.begin(), current_.end());
    shared_->latest = current_;
  }
  return batch;
}

std::shared_ptr<ArrowDictionary> ArrowBatchReader::FindKnown(uint64_t id) const {
  if (previous_.contains(id)) return previous_.at(id);
  if (!shared_ || !shared_->all.contains(id)) return nullptr;
  const std::shared_ptr<ArrowDictionary>& known = shared_->all.at(id);
  // The ids of its entries are forgotten whenever another dictionary comes between.
  if (!shared_->latest.contains(id)) known->uses = 0;
  return known;
}

ArrowArray ArrowBatchReader::ReadArray(const Napi::Value& value) {
  static std::atomic<uint64_t> dictionaries_read = 0;
  const auto items = value.As<Napi::Array>();
  const auto item = [&](Item index) { return items.Get(uint32_t{index}); };
  const auto read = [&](const Napi::Value& child) { return ReadArray(child); };
  const uint32_t item_count = items.Length();
  ArrowArray array{.format = TextIn(item(kFormat)), .length = IndexIn(item(kLength))};
  if (array.length > kMaxItems) {
    throw Error(ErrorCode::kLimit, "an Arrow array has over 2^31 items. Use smaller chunks.");
  }
  array.first_bit = IndexIn(item(kFirstBit));
  if (const Napi::Value validity = item(kValidity); !validity.IsUndefined()) array.validity = BytesIn(validity);
  array.buffers = ListIn(item(kBuffers), ItemsIn<uint8_t>);
  if (item_count > kChildren) array.children = ListIn(item(kChildren), read);
  if (item_count <= kDictionaryId) return array;

  const uint64_t id = CountIn(item(kDictionaryId));
  std::shared_ptr<ArrowDictionary>& dictionary = current_[id];
  if (!dictionary) dictionary = FindKnown(id);
  if (!dictionary) {
    dictionary = std::make_shared<ArrowDictionary>();
    dictionary->parts = ListIn(item(kDictionaryParts), read);
    dictionary->id = ++dictionaries_read;
  }
  uint64_t entries = 0;
  for (const ArrowArray& part : dictionary->parts) entries += part.length;
  dictionary->uses += is_partial_ ? rows_read_ : array.length;
  array.dictionary = dictionary;
  array.repays_dictionary = dictionary->uses >= entries;
  return array;
}

}  // namespace serrate
