#pragma once

#include <string>

#include "ops/faults.h"

namespace serrate {

/// A value as an error message spells it.
std::string Show(const Value& value);

/// Digits enough to read the same double back.
std::string ShowReal(double number);

/// The cause and cure of a fault, where the operator has no better advice.
std::string DescribeValue(const Fault& fault);

}  // namespace serrate
