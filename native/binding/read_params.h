#pragma once

#include "binding/handle.h"
#include "binding/values.h"
#include "ops/join_index.h"
#include "ops/params.h"
#include "ops/vocabulary.h"

namespace serrate {

/// Copies an operator's parameters. A field that is undefined is left out.
inline Params ParamsIn(const Napi::Value& value) {
  if (value.IsString()) return {.text = TextIn(value)};
  if (Holds<JoinIndex>(value)) return {.join = Unwrap<JoinIndex>(value)};
  if (Holds<std::vector<double>>(value)) return {.array = Unwrap<std::vector<double>>(value)};
  if (value.IsExternal()) return {.vocabulary = Unwrap<Vocabulary>(value)};
  if (!value.IsObject()) return {.number = value.ToNumber()};
  const auto object = value.As<Napi::Object>();
  if (value.IsArray()) {
    return object.Get(0U).IsNumber() ? Params{.numbers = ListIn(value, NumberIn)}
                                     : Params{.items = ListIn(value, ParamsIn)};
  }
  Params params;
  for (const std::string& key : ListIn(object.GetPropertyNames(), TextIn)) {
    const Napi::Value field = object.Get(key);
    if (!field.IsUndefined()) params.items.emplace_back(ParamsIn(field)).key = key;
  }
  return params;
}

}  // namespace serrate
