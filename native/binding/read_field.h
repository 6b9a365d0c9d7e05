#pragma once

#include "binding/values.h"
#include "formats/records/batch_field.h"

namespace serrate {

inline BatchField FieldIn(const Napi::Value& value) {
  const Fields fields(value);
  const napi_typedarray_type type = fields["values"].As<Napi::TypedArray>().TypedArrayType();
  return {.name = fields.Text("name"),
          .type = type == napi_int32_array      ? LeafType::kInt32
                  : type == napi_bigint64_array ? LeafType::kInt64
                                                : LeafType::kFloat32,
          .values = BytesIn(fields["values"]),
          .offsets = fields.Has("offsets") ? ItemsIn<int32_t>(fields["offsets"]) : std::span<const int32_t>(),
          .stride = fields.Index("stride", 1),
          .width = fields.Index("width", 1)};
}

}  // namespace serrate
