#pragma once

#include <memory>

#include "core/instruction_set.h"
#include "ops/join_index.h"

namespace serrate {

/// For leaves that have no indices. Null unless they are text, with no more distinct values than the codes can number.
std::unique_ptr<TextCodes> DictionaryEncodeText(const Leaves& leaves, InstructionSet instruction_set);

}  // namespace serrate
