#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/column.h"

namespace serrate {

// What one value of a sample looks like, for drafting a spec.

/// The finite number that the encoder would read. Where no mark is declared, a comma is taken for a separator of
/// values.
std::optional<double> NumberOf(std::string_view text, DecimalMark mark = DecimalMark::kPointAssumed);

/// Six digits or more, as shorter runs of a to f are often words.
bool IsHex(std::string_view text);
bool IsZeroPadded(std::string_view text);
bool IsDateOrTime(std::string_view text);
/// In square or curly brackets.
bool IsBracketed(std::string_view text);
/// Such as `41`, `-41.` and `41.0`.
bool IsWholeDecimal(std::string_view text);
/// `key:number`.
bool IsWeightedKey(std::string_view text);
/// Whether it ends as `key:0.5` does.
bool EndsInFractionalWeight(std::string_view text);
/// One more than its runs of white space, which may be Unicode's.
uint64_t CountWords(std::string_view text);

}  // namespace serrate
