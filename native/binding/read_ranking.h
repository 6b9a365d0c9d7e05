#pragma once

#include "binding/handle.h"
#include "binding/values.h"
#include "fit/ranking.h"

namespace serrate {

inline Ranking RankingIn(const Napi::Value& value) {
  const Fields fields(value);
  const auto keys = [&](const char* name) { return fields.Has(name) ? Unwrap<Vocabulary>(fields[name]) : nullptr; };
  return {.min_count = static_cast<int64_t>(fields.Count("minCount")),
          .max_size = fields.Count("maxSize", UINT64_MAX),
          .first_id = static_cast<int64_t>(fields.Count("firstId")),
          .base = keys("base"),
          .carried = keys("carried"),
          .required = keys("required"),
          .joined = keys("joined"),
          .required_keys = ListIn(fields["requiredKeys"], TextIn)};
}

}  // namespace serrate
