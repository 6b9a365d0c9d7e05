#pragma once

#include "core/arena.h"
#include "core/column.h"
#include "formats/arrow/arrow_buffers.h"

namespace serrate {

/// Checks and imports a range of scalars, plain or dictionary-encoded. They are also null where `outer` is.
Leaves ImportLeaves(const ArrowRange& range, Arena& arena, Validity outer = {});

/// What is present in both, of `count` items.
Validity Intersect(Validity a, Validity b, uint32_t count, Arena& arena);

}  // namespace serrate
