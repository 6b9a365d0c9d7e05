#pragma once

#include <napi.h>

#include <cstdint>
#include <span>
#include <vector>

#include "binding/values.h"
#include "core/column.h"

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

/// The same in JavaScript's buffers, which may have come from a file.
struct LentEntries {
  explicit LentEntries(const Fields& fields)
      : offsets(ItemsIn<int32_t>(fields["offsets"])),
        bytes(ItemsIn<uint8_t>(fields["bytes"])),
        ids(ItemsIn<int64_t>(fields["ids"])),
        counts(ItemsIn<int64_t>(fields["counts"])) {}

  /// Calls `visit` with each key, id and count.
  template <class Visit>
  void ForEach(const Visit& visit) const {
    const auto malformed = [] { return Error(ErrorCode::kIncompatible, "its keys are malformed. Fit it again."); };
    if (!ids.empty() && (offsets.size() <= ids.size() || counts.size() < ids.size())) throw malformed();
    for (size_t i = 0; i < ids.size(); ++i) {
      if (offsets[i] < 0 || offsets[i] > offsets[i + 1] || static_cast<size_t>(offsets[i + 1]) > bytes.size()) {
        throw malformed();
      }
      visit(Bytes{bytes.data() + offsets[i], static_cast<uint32_t>(offsets[i + 1] - offsets[i])}, ids[i], counts[i]);
    }
  }

  std::span<const int32_t> offsets;
  std::span<const uint8_t> bytes;
  std::span<const int64_t> ids;
  std::span<const int64_t> counts;
};

}  // namespace serrate
