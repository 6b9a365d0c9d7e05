#pragma once

#include <napi.h>

#include "binding/handle.h"
#include "binding/values.h"
#include "table/table.h"

namespace serrate {

inline TableColumns TableColumnsIn(const Napi::Value& value) {
  const Fields fields(value);
  return {Unwrap<Table>(fields["table"]), ListIn(fields["columns"], IndexIn)};
}

}  // namespace serrate
