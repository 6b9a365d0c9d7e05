#pragma once

#include <napi.h>

#include <cstdint>
#include <vector>

#include "binding/values.h"
#include "core/column.h"
#include "formats/arrow/lent_entries.h"

namespace serrate {

/// Keys with their ids and counts, as the buffers of Arrow columns.
struct Entries {
  std::vector<int32_t> offsets{0};
  std::vector<uint8_t> bytes;
  std::vector<int64_t> ids;
  std::vector<int64_t> counts;

  void Add(Bytes key, int64_t id, int64_t count) {
    if (bytes.size() + key.size > kMaxItems) throw Error(ErrorCode::kLimit, "the keys pass 2 GiB. Ask for fewer.");
    bytes.insert(bytes.end(), key.data, key.data + key.size);
    offsets.push_back(static_cast<int32_t>(bytes.size()));
    ids.push_back(id);
    counts.push_back(count);
  }

  size_t SizeBytes() const { return bytes.size() + ids.size() * (sizeof(int32_t) + 2 * sizeof(int64_t)); }

  Napi::Value ToJs(Napi::Env env) const {
    Napi::Object entries = Napi::Object::New(env);
    entries.Set("offsets", ToTypedArray(env, offsets));
    entries.Set("bytes", ToTypedArray(env, bytes));
    entries.Set("ids", ToTypedArray(env, ids));
    entries.Set("counts", ToTypedArray(env, counts));
    return entries;
  }
};

inline LentEntries EntriesIn(const Napi::Value& value) {
  const Fields fields(value);
  return {ItemsIn<int32_t>(fields["offsets"]), ItemsIn<uint8_t>(fields["bytes"]), ItemsIn<int64_t>(fields["ids"]),
          ItemsIn<int64_t>(fields["counts"])};
}

}  // namespace serrate
