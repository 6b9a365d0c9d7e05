#pragma once

#include <cstdint>

#include "core/column.h"

namespace serrate {

/// A hash of a column's values in order, whatever their width in memory. Stored loader states depend on it.
uint64_t DigestOf(const Column& column);

}  // namespace serrate
