#pragma once

#include <napi.h>

#include <cstdint>
#include <map>
#include <memory>

#include "binding/values.h"
#include "formats/arrow/arrow_array.h"

namespace serrate {

/// By the id that JavaScript gave each.
using Dictionaries = std::map<uint64_t, std::shared_ptr<ArrowDictionary>>;

/// All that one pipeline has met in tables that are in memory, whose blocks come as splits in any order.
struct TableDictionaries {
  Dictionaries all;
  /// Those of the last batch.
  Dictionaries latest;
};

/// Reads the descriptions of successive record batches, which may share dictionaries.
class ArrowBatchReader {
 public:
  explicit ArrowBatchReader(std::shared_ptr<TableDictionaries> shared = nullptr) : shared_(std::move(shared)) {}

  ArrowBatch Read(const Napi::Value& value);
  ArrowArray ReadArray(const Napi::Value& value);

 private:
  std::shared_ptr<ArrowDictionary> FindKnown(uint64_t id) const;

  std::shared_ptr<TableDictionaries> shared_;
  /// Of the batch being read, which may be only some rows of its arrays.
  uint32_t rows_read_ = 0;
  bool is_partial_ = false;
  /// Those of the batch being read, and of the one before.
  Dictionaries current_;
  Dictionaries previous_;
};

inline std::vector<ArrowBatch> ArrowBatchesIn(const Napi::Value& list) {
  ArrowBatchReader reader;
  return ListIn(list, [&](const Napi::Value& batch) { return reader.Read(batch); });
}

inline DecimalMark DecimalIn(const Fields& fields) {
  return fields.Choice<DecimalMark>("decimal", {"pointAssumed", "either", ".", ","});
}

}  // namespace serrate
