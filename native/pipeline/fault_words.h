#pragma once

#include <string>

#include "core/chunk.h"
#include "core/error.h"
#include "ops/faults.h"
#include "pipeline/plan.h"

namespace serrate {

/// A value as a message spells it.
std::string Show(const Value& value);

/// The value, the cause and the cure of what a kernel reported.
Error WordFault(const Plan& plan, const Fault& fault);

Error WordBrokenRow(const BrokenRow& broken);

/// Throws if an output cannot be made from a column of that shape.
void CheckShape(const OutputPlan& plan, uint32_t input, const Column& column);

}  // namespace serrate
