#include "graph/error_messages.h"

#include <string>

#include "formats/jsonl/problems.h"
#include "ops/operators.h"

namespace serrate {

Error DescribeFault(const Program& program, const Fault& fault) {
  const Node& node = program.plan().nodes[fault.node];
  const bool is_missing = fault.outcome == Outcome::kMissing;
  const auto describe = [&](const auto& op) { return op.Describe(fault, node.name); };
  Error error(ErrorCode::kBadData, is_missing && !node.if_missing.empty()
                                       ? node.if_missing
                                       : std::visit(describe, program.OperatorOf(fault.node)));
  error.may_skip = is_missing || fault.outcome == Outcome::kUnknownKey;
  error.input = fault.input;
  program.NameJoinedColumn(error);
  return error;
}

Error DescribeBrokenRow(const BrokenRow& broken) {
  if (std::optional<Error> of_json = DescribeBrokenLine(broken)) return *of_json;
  Error error(ErrorCode::kBadData, R"(text follows the closing quote. Double each quote inside a quoted cell, or set )"
                                   R"(input.quote to "none" if the file does not quote its cells.)");
  if (broken.cause != BrokenRow::kBackslash && broken.cause != BrokenRow::kSwallowedRows) error.cell = broken.cell;
  if (broken.cause == BrokenRow::kNotUtf8) {
    error.message = R"(the cell is not UTF-8. Set input.encoding, for example to "windows-1252".)";
  } else if (broken.cause == BrokenRow::kBackslash) {
    error.message = R"(the row cannot be read, and has a backslash before a quote. Set input.escape to "backslash".)";
  } else if (broken.cause == BrokenRow::kSwallowedRows) {
    error.message =
        "a quoted cell runs over " + std::to_string(broken.lines) +
        R"( lines that could each be a row. Set input.quote to "none" if they are rows, or to "\"" if not.)";
  } else if (broken.cause == BrokenRow::kCellCount) {
    error.message = "the row has " + std::to_string(broken.cell) + (broken.cell == 1 ? " cell" : " cells") + " where " +
                    std::to_string(broken.expected_cells) + " are expected. " +
                    (broken.cell > broken.expected_cells
                         ? "Quote cells that hold the delimiter, or check input.delimiter and input.columns."
                         : R"(Set input.shortRows to "fill" to read the absent cells as missing.)");
  }
  return error;
}

}  // namespace serrate
