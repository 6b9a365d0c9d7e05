#pragma once

#include <napi.h>

#include "binding/values.h"
#include "graph/plan.h"

namespace serrate {

Plan PlanIn(const Napi::Value& outputs, const Napi::Value& sampling);

inline KeyType KeyTypeIn(const Fields& fields, const char* name) {
  return fields.Choice<KeyType>(name, {"text", "integer", "auto"});
}

}  // namespace serrate
