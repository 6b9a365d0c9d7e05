#pragma once

#include <napi.h>

#include <cstdint>
#include <map>
#include <memory>

#include "binding/values.h"
#include "input/arrow_array.h"

namespace serrate {

/// Reads the descriptions of successive record batches, which may share dictionaries.
class ArrowBatchReader {
 public:
  ArrowBatch Read(const Napi::Value& value);

 private:
  struct Known {
    std::shared_ptr<ArrowDictionary> dictionary;
    uint64_t entries = 0;
    uint64_t uses = 0;
  };

  ArrowArray ReadArray(const Napi::Value& value);

  /// Of the batch being read, which may be only some rows of its arrays.
  uint32_t rows_read_ = 0;
  bool is_partial_ = false;
  /// By id: the dictionaries of the batch being read, and of the one before.
  std::map<uint64_t, Known> current_;
  std::map<uint64_t, Known> previous_;
};

inline std::vector<ArrowBatch> ArrowBatchesIn(const Napi::Value& list) {
  ArrowBatchReader reader;
  return ListIn(list, [&](const Napi::Value& batch) { return reader.Read(batch); });
}

inline DecimalMark DecimalIn(const Fields& fields) {
  return fields.Choice<DecimalMark>("decimal", {"pointAssumed", "either", ".", ","});
}

}  // namespace serrate
