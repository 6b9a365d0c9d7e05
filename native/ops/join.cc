#include "ops/join.h"

#include <algorithm>
#include <utility>

namespace serrate {
namespace {

Validity Uploaded(const ConstantUploader& upload, Validity validity, size_t count) {
  return {validity.bits == nullptr ? nullptr : upload(validity.bits, (count + 7) / 8)};
}

Leaves Uploaded(const ConstantUploader& upload, Leaves leaves) {
  const size_t count = leaves.entry_count;
  leaves.validity = Uploaded(upload, leaves.validity, count);
  leaves.data = upload(leaves.data, leaves.type == LeafType::kText ? leaves.end_byte : count * SizeOf(leaves.type));
  if (leaves.type != LeafType::kText) return leaves;
  leaves.begins = upload(leaves.begins, count + 1);
  leaves.ends = leaves.begins + 1;
  return leaves;
}

}  // namespace

VocabularyView JoinIndex::Keys(const ConstantUploader& upload) const {
  return {upload(buckets.data(), buckets.size()), buckets.size(),
          upload(records.units().data(), records.units().size())};
}

WholeColumnView JoinIndex::ColumnAt(size_t place, const ConstantUploader& upload) const {
  Column column = columns.at(place);
  for (uint32_t depth = 0; depth < column.depth; ++depth) {
    Level& level = column.levels[depth];
    level = {upload(level.offsets, size_t{level.count} + 1), level.count,
             Uploaded(upload, level.validity, level.count)};
  }
  TextCodes* coded = text_codes.at(place).get();
  if (coded != nullptr) column.leaves = NumberLeaves(LeafType::kUint16, coded->codes.data(), column.leaves.count);
  column.leaves = Uploaded(upload, column.leaves);
  column.weights = Uploaded(upload, column.weights);
  if (coded == nullptr) return {column};
  return {column, &coded->dictionary, Uploaded(upload, coded->dictionary.entries)};
}

std::string CompositeKey::Quote(Bytes key) {
  std::string quoted;
  for (uint32_t at = 0; at < key.size;) {
    const bool is_long = key.data[at] == kLongSize;
    const uint32_t size_bytes = is_long ? LoadUnaligned<uint32_t>(key.data + at + 1) : key.data[at];
    at += is_long ? 1 + sizeof(size_bytes) : 1;
    quoted += (quoted.empty() ? "(" : ", ") + Quoted(TextOf({key.data + at, size_bytes}));
    at += size_bytes;
  }
  return quoted + ")";
}

JoinRowsOp::JoinRowsOp(const Params& params, Constants& constants)
    : index(params["index"].join),
      table(params["table"].text),
      refuses_unmatched(params.Flag("refusesUnmatched")),
      lookup{index->Keys(constants.shared().For(index)), refuses_unmatched ? 0U : 1U, kNoId} {}

void JoinRowsOp::NoteMatches(const uint32_t* rows, uint32_t count) const {
  if (count == 0 || index->has_matched) return;
  index->was_searched = true;
  if (std::any_of(rows, rows + count, [](uint32_t row) { return row != kNoIndex; })) index->has_matched = true;
}

void JoinRowsOp::RefuseLists(uint32_t input) const {
  Error error(ErrorCode::kBadData, "the column holds lists, and a join to " + table +
                                       R"( needs one key a row. Name a column of scalars in "on".)");
  error.input = input;
  throw std::move(error);
}

std::string JoinRowsOp::Describe(const Fault& fault, const std::string& /*name*/) const {
  const std::string cure = R"(, or set the join's "unmatched" to "missing".)";
  if (fault.outcome == Outcome::kMissing) return "the key is missing, and it must be in " + table + ". Give one" + cure;
  if (fault.outcome != Outcome::kUnknownKey) return "as a key of " + table + ", " + DescribeValue(fault);
  const std::string key = index->key_types.size() > 1 ? CompositeKey::Quote(fault.value.text) : Show(fault.value);
  return key + " is not in " + table + ". Add it there" + cure;
}

JoinedOp::JoinedOp(const Params& params, Constants& constants)
    : whole(params["index"].join->ColumnAt(params.Uint32("column"), constants.shared().For(params["index"].join))),
      subject(params["subject"].text) {}

}  // namespace serrate
