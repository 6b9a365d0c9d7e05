#pragma once

#include <string>

#include "core/chunk.h"
#include "core/error.h"
#include "graph/plan.h"
#include "ops/faults.h"

namespace serrate {

/// The value, the cause and the cure of what a kernel reported.
Error DescribeFault(const Plan& plan, const Fault& fault);

Error DescribeBrokenRow(const BrokenRow& broken);

/// Throws if an output cannot be made from a column of that shape.
void CheckShape(const OutputPlan& plan, uint32_t input, const Column& column);

}  // namespace serrate
