#pragma once

#include <cstdint>

#include "core/column.h"
#include "fit/sketch.h"
#include "fit/tally.h"
#include "ops/vocabulary.h"

namespace serrate {

/// Adds the ids that a lookup, a hash or an identity gave to the tally's sketch, and counts the keys that are unknown
/// to it. `ids` has one for each leaf of `keys`, which `counter` borrows until it finishes.
void SketchIds(const Operator& op, const Leaves& keys, const Leaves& ids, InstructionSet instruction_set,
               LeafCounter& counter, Tally& tally);

/// What SketchIds would have made of the values that a fitted vocabulary counted.
Sketch SketchVocabulary(const Vocabulary& vocabulary, int64_t first_id);

}  // namespace serrate
