#include "formats/jsonl/problems.h"

#include <string>

namespace serrate {
namespace {

std::string MessageFor(JsonProblem problem, const std::string& place) {
  switch (problem) {
    case JsonProblem::kNoObject:
      return "the line is not a JSON object. Write one object a line, with nothing around it.";
    case JsonProblem::kUnfinished:
      return "the line ends inside its object. Write each object on one line, and check that the file is whole.";
    case JsonProblem::kSyntax:
      return "the JSON is not valid at " + place + ". Correct the line.";
    case JsonProblem::kBadString:
      return "a string has a control character or an unknown escape at " + place +
             R"(. Write a tab as \t and a backslash as \\.)";
    case JsonProblem::kTextAfterObject:
      return "text follows the object, at " + place + ". Write one object a line, with no comma after it.";
    case JsonProblem::kLineNotUtf8:
      return R"(the line is not UTF-8. Set input.encoding, for example to "windows-1252".)";
    case JsonProblem::kTooDeep:
      return "arrays and objects are nested over " + std::to_string(kMostJsonDepth) + " deep. Flatten them.";
    case JsonProblem::kAmbiguousKey:
      return "several keys have this name in another case, and none has it exactly. Rename all but one.";
    case JsonProblem::kPathNeedsList:
      return R"(the path has "[]" where the row has no list. Correct the row, or the path.)";
    case JsonProblem::kPathNeedsObject:
      return R"(the path names a field where the row has no object. Correct the row, or put "[]" after a list's name.)";
    case JsonProblem::kOneListLevel:
      return "the row has a list where one value is needed. Correct the row, or use a column of single values.";
    case JsonProblem::kTwoListLevels:
      return R"(the row has a list of lists. Correct the row, or set "sequence" on the feature.)";
    case JsonProblem::kThreeListLevels:
      return "the row has lists three deep, and a column may have two levels of them. Flatten them.";
    case JsonProblem::kObject:
      return "the row has an object, which only a sparse feature reads, as a map of single values. "
             R"(Name one of its fields with "column", as in "user.id".)";
    case JsonProblem::kObjectInList:
      return R"(the row has a list of objects. Name one of their fields with "column", as in "recent[].id".)";
    case JsonProblem::kMixedForms:
      return "this row differs from others in having text, a list or an object here. Use one form in every row.";
    case JsonProblem::kUndecidedForms:
      return "this row differs from one before it in having text, a list or an object here, and the file's first rows "
             "do not show which is right. Use one form in every row, or start the file with a row of the right one.";
    default:
      return {};
  }
}

}  // namespace

std::optional<Error> DescribeBrokenLine(const BrokenRow& broken) {
  if (broken.cause < JsonProblem::kNoObject) return std::nullopt;
  Error error(ErrorCode::kBadData,
              MessageFor(broken.cause, "byte " + std::to_string(broken.expected_cells + 1) + " of the line"));
  if (broken.cell != kNoIndex) error.cell = broken.cell;
  return error;
}

}  // namespace serrate
