#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "core/column.h"
#include "core/instruction_set.h"

namespace serrate {

class LineParser;

enum class Quoting : uint8_t {
  kAssumed,  // Cells may be quoted, but one that spans lines which could each be a row is refused.
  kDeclared,
  kNone,
};

/// How to read the rows of one text file. TypeScript finds it from the file's first lines.
struct Dialect {
  /// With none, each line is one cell, spaces and all. There must then be no quoting.
  std::string delimiter;
  uint32_t cell_count = 0;
  /// For each input of the plan, its cell in a row.
  std::vector<uint32_t> cells;
  DecimalMark decimal = DecimalMark::kPointAssumed;
  std::vector<std::string> missing;
  /// The last inputs, which are passed through: `missing` does not apply to them.
  uint32_t verbatim_inputs = 0;
  bool fills_short_rows = false;
  Quoting quoting = Quoting::kAssumed;
  bool has_backslash_escapes = false;
  /// Every row has a delimiter after its last cell.
  bool ends_with_delimiter = false;
  /// Lines of bare delimiters are rows at the end of a file too.
  bool keeps_bare_end = false;
  /// Where set, it reads the lines in place of finding cells. There must then be no delimiter.
  std::shared_ptr<const LineParser> line_parser;

  InstructionSet instruction_set = InstructionSet::kPortable;
  /// How much to read at a time.
  size_t block_bytes = 0;

  bool operator==(const Dialect&) const = default;

  bool IsVerbatim(size_t input) const { return input + verbatim_inputs >= cells.size(); }
  /// Whether rows can be found by counting delimiters and line feeds. With one column they cannot, as a blank line
  /// looks like an empty cell.
  bool HasSimpleMarks() const { return delimiter.size() == 1 && cell_count > 1 && !ends_with_delimiter; }
  bool HasQuotes() const { return quoting != Quoting::kNone; }
  bool TrimsSpaces() const { return !delimiter.empty() && delimiter.find(' ') == std::string::npos; }
};

}  // namespace serrate
