#pragma once

#include <napi.h>

#include "binding/values.h"
#include "ops/key.h"

namespace serrate {

inline KeyType KeyTypeIn(const Fields& fields, const char* name) {
  return fields.Choice<KeyType>(name, {"text", "integer", "auto"});
}

}  // namespace serrate
