#pragma once

#include "core/arena.h"
#include "core/column.h"
#include "formats/arrow/arrow_buffers.h"

namespace serrate {

/// Checks and imports a range of scalars, plain or dictionary-encoded.
Leaves ImportLeaves(const ArrowRange& range, Arena& arena);

}  // namespace serrate
