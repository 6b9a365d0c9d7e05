#pragma once

#include <memory>
#include <vector>

#include "formats/rows/row_format.h"

namespace serrate {

/// Small enough that a group and its text stay in cache, and that the threads share out one large table.
constexpr RowGroup::Limits kTextGroupLimits = {.rows = 1 << 14, .size_bytes = 2 << 20};

/// RFC 4180 with a header, but with bare line feeds. Null is an empty cell, and a nested cell is JSON.
std::unique_ptr<RowFormat> MakeCsvFormat(std::vector<RowField> fields, bool escapes_formulas);

/// An object for each row, on its own line.
std::unique_ptr<RowFormat> MakeJsonLinesFormat(std::vector<RowField> fields);

}  // namespace serrate
