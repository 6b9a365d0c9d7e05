#pragma once

#include <string>

#include "ops/value.h"

namespace serrate {

/// A value as an error message spells it.
std::string Show(const Value& value);

/// Digits enough to read the same double back.
std::string ShowReal(double number);

}  // namespace serrate
