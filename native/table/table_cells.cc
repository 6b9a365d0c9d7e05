#include "table/table_cells.h"

#include <utility>

#include "ops/show.h"

namespace serrate {

void RefuseRow(uint64_t row, uint32_t input, std::string cause_and_cure) {
  Error error(ErrorCode::kBadData, std::move(cause_and_cure));
  error.row = row;
  error.input = input;
  throw std::move(error);
}

std::string DescribeConflict(Bytes key, uint32_t first_row) {
  return "the id " + Quoted(TextOf(key)) + " has two conflicting rows: it has another value in row " +
         std::to_string(first_row) + " of the table. Keep one row for each id.";
}

void TableRow::Refuse(uint32_t input, std::string cause_and_cure) const {
  RefuseRow(number(), input, std::move(cause_and_cure));
}

const Leaves& TableRow::LeavesOf(uint32_t input) const {
  const Column& column = chunk_.columns[input];
  if (column.depth > 0) Refuse(input, "the column holds lists, and needs one value a row. Use a column of scalars.");
  return column.leaves;
}

Bytes TableRow::OptionalKey(uint32_t input, KeyType type, KeyBuffer& buffer) const {
  const Leaves& leaves = LeavesOf(input);
  Bytes key;
  const Outcome outcome = KeyRule{type}.Read(leaves, row_, buffer, key);
  if (outcome == Outcome::kMissing) return {};
  if (outcome != Outcome::kOk) {
    Refuse(input, Show(ValueAt(leaves, row_)) + " is not an exact integer key. Correct the row, or read it as text.");
  }
  return key;
}

Bytes TableRow::Key(uint32_t input, KeyType type, KeyBuffer& buffer) const {
  const Bytes key = OptionalKey(input, type, buffer);
  if (key.size == 0) Refuse(input, "the id is missing. Give it one, or remove the row.");
  return key;
}

double TableRow::Number(uint32_t input) const {
  const Leaves& leaves = LeavesOf(input);
  const Value value = ValueAt(leaves, row_);
  double number = 0;
  if (ReadNumber(value, leaves.decimal, number) != Outcome::kOk || !(Magnitude(number) < kInfinity)) {
    Refuse(input, Show(value) + " is not a finite number. Correct the row.");
  }
  return number;
}

double TableRow::Weight(uint32_t input) const {
  const double weight = Number(input);
  if (weight < 0) Refuse(input, "the weight " + Show(RealValue(weight, 0)) + " is negative. Make it 0 or more.");
  return weight;
}

}  // namespace serrate
