#include "graph/error_messages.h"

#include <array>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "ops/key.h"
#include "ops/show.h"

namespace serrate {
namespace {

std::string WordMissing(const OutputPlan& plan) {
  if (!plan.if_missing.empty()) return plan.if_missing;
  if (plan.role == Role::kLabel) {
    return "the value is missing, and " + Quoted(plan.name) +
           " needs one in every row. Correct the row, or use mode \"predict\".";
  }
  if (plan.refuses_missing) return R"(the value is missing and "fill" is "error". Correct the row, or give a "fill".)";
  return "a step of the sequence is missing. Set \"fill\" on feature " + Quoted(plan.name) + ", or remove the step.";
}

std::string WordNotFinite(const OutputPlan& plan, const Value& value) {
  const std::string feature = " on feature " + Quoted(plan.name) + ".";
  double number = plan.fill_numbers.empty() ? 0 : plan.fill_numbers[0];
  ReadNumber(value, DecimalMark::kEither, number);
  if (plan.role == Role::kLabel) return Show(value) + " is not a finite float32. Correct the row.";
  if (plan.scaling.normalize == Normalize::kLog && number + plan.scaling.a < 1) {
    return "log(" + ShowReal(plan.scaling.Clip(number)) + " + " + ShowReal(plan.scaling.a) +
           R"() is not finite. Set "clip": {"min": )" + ShowReal(1 - plan.scaling.a) + "}" + feature;
  }
  return Show(value) + R"( does not give a finite float32. Bound it with "clip")" + feature;
}

std::string WordNotInteger(const OutputPlan& plan, const Value& value) {
  const std::string cause = Show(value) + " is not an integer. ";
  if (plan.role == Role::kLabel) return cause + "Correct the row, or give the label \"type\": \"float32\".";
  if (value.kind == Value::kReal) return cause + "Store ids as integers or text, or use \"buckets\" ids for numbers.";
  return cause + "Correct the row, list that text in a text file's input.missing, or use " +
         (plan.method == Method::kIdentity ? R"("vocabulary" or "hash" ids.)" : R"("keyType": "text".)");
}

std::string WordOutOfRange(const OutputPlan& plan, const Value& value) {
  if (plan.role == Role::kLabel) return Show(value) + " does not fit the label's \"type\". Use a wider one.";
  if (plan.method != Method::kIdentity) return Show(value) + R"( does not fit in 64 bits. Use "keyType": "text".)";
  return "id " + Show(value) + " is outside 0 to " + std::to_string(plan.id_count - 1) +
         R"(. Raise "size", set "idType" to "int64", or use "vocabulary" or "hash" ids.)";
}

std::string Word(const Plan& all, const OutputPlan& plan, Outcome outcome, const Value& value) {
  const bool is_unknown =
      outcome == Outcome::kUnknownKey || (outcome != Outcome::kMissing && plan.method == Method::kIdentity);
  if (is_unknown && !plan.if_unknown.empty()) return Show(value) + " " + plan.if_unknown;
  switch (outcome) {
    case Outcome::kOk:
    case Outcome::kMissing:
      return WordMissing(plan);
    case Outcome::kNotANumber:
      return Show(value) +
             " is not a number. Correct it. For a text file, list it in input.missing if it means no value, or check "
             "input.decimal.";
    case Outcome::kAmbiguousComma:
      return "the comma in " + Show(value) +
             R"( could mark decimals or thousands. Write a point, or for a text file set input.decimal to )"
             R"("," for the first or "." for the second.)";
    case Outcome::kNotAnInteger:
      return WordNotInteger(plan, value);
    case Outcome::kInexactInteger:
      return Show(value) + " is too large for its float type to hold exactly. Store the column as int64 or text.";
    case Outcome::kOutOfRange:
      return WordOutOfRange(plan, value);
    case Outcome::kNotFinite:
      return WordNotFinite(plan, value);
    case Outcome::kUnknownKey:
      return Show(value) + " is not in the vocabulary of " + Quoted(plan.name) +
             R"(, and "unknown" is "error". Add the key, or set "unknown" to "reserved".)";
    case Outcome::kWrongWidth:
      return "found " + Show(value) + (value.integer.magnitude == 1 ? " value" : " values") + " where \"width\" is " +
             std::to_string(plan.width) + R"(. Correct the row, or the "width" or "separator" of feature )" +
             Quoted(plan.name) + ".";
    case Outcome::kNotWeighted:
      return Show(value) + " is not of the form id:weight. Correct it, or remove \"weighted\" from the feature.";
    case Outcome::kBadWeight:
      return "a weight must be a finite number, and this is " + Show(value) + ". Correct the row.";
    case Outcome::kTooManyCombinations:
      return "the cross " + Quoted(plan.name) + " has over " + Show(value) +
             " combinations in this row. Shorten its columns.";
    case Outcome::kMisaligned:
      return Quoted(plan.name) + " is aligned with " + Quoted(all.outputs[plan.aligned_with].name) +
             ", and has another count of steps: " + Show(value) + ". Give both a value for every step.";
    case Outcome::kBracketed:
      return Show(value) + R"( looks like a list. Set "bracketed" on feature )" + Quoted(plan.name) +
             " to true to read its items, or to false to split it as it stands.";
    case Outcome::kNotAList:
      return Show(value) + R"( is not a whole list such as [7, 8] or ['a', 'b']. Write it again with every item.)";
    case Outcome::kNestedList:
      return Show(value) + R"( holds lists. Flatten it, or give feature )" + Quoted(plan.name) +
             R"( a "sequence" and a "separator" or "width" for two levels.)";
  }
  return {};
}

const char* FindShapeProblem(const OutputPlan& plan, const Column& column) {
  if (column.depth > 0 && !plan.if_lists.empty()) return plan.if_lists.c_str();
  if (plan.role == Role::kKey && plan.is_sequence) {
    return column.depth > 1 ? "needs one item a step, and the column holds lists of lists. Flatten it." : nullptr;
  }
  if (plan.role == Role::kLabel || plan.role == Role::kKey) {
    return column.depth > 0 ? "needs one value a row, and the column holds lists. Use a column of scalars." : nullptr;
  }
  if (column.depth == 2 && !plan.is_sequence) return "cannot read lists of lists. Set \"sequence\" on it.";
  if (column.weighted && plan.role == Role::kDense) return "is dense, and the column holds maps. Make it sparse.";
  if (plan.is_weighted && !column.weighted && SizeOf(column.leaves.type) > 0) {
    return "is \"weighted\", which needs id:weight text or maps, and the column holds numbers. Remove \"weighted\".";
  }
  return nullptr;
}

}  // namespace

Error DescribeFault(const Plan& plan, const Fault& fault) {
  const OutputPlan& output = plan.outputs[fault.output];
  Error error(ErrorCode::kBadData, Word(plan, output, fault.outcome, fault.value));
  error.may_skip = fault.outcome == Outcome::kMissing || fault.outcome == Outcome::kUnknownKey;
  error.input = fault.input;
  return error;
}

Error DescribeBrokenRow(const BrokenRow& broken) {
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

void CheckShape(const OutputPlan& plan, uint32_t input, const Column& column) {
  const char* problem = FindShapeProblem(plan, column);
  if (problem == nullptr) return;
  Error error(ErrorCode::kBadData, Quoted(plan.name) + " " + problem);
  error.input = input;
  throw std::move(error);
}

}  // namespace serrate
