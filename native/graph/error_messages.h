#pragma once

#include "core/chunk.h"
#include "core/error.h"
#include "graph/program.h"
#include "ops/faults.h"

namespace serrate {

/// The value, the cause and the cure of what a kernel reported. The program is the CPU's.
Error DescribeFault(const Program& program, const Fault& fault);

Error DescribeBrokenRow(const BrokenRow& broken);

}  // namespace serrate
