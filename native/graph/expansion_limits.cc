#include "graph/expansion_limits.h"

#include <algorithm>
#include <array>
#include <string>

#include "sampling/catalog.h"

namespace serrate {
namespace {

void CheckExpansion(uint64_t values, uint64_t rows) {
  if (values <= kMaxItems) return;
  throw Error(ErrorCode::kLimit, "sampling would give " + std::to_string(rows) + " rows with at least " +
                                     std::to_string(values) +
                                     " values, more than int32 offsets can address. Use smaller batches, or draw "
                                     "fewer negatives.");
}

}  // namespace

void CheckExpansionFits(const Plan& plan, const Pieces& input, uint32_t input_rows, uint64_t rows, uint64_t item_rows) {
  const uint64_t most_rows = std::max(rows, item_rows);
  CheckExpansion(most_rows, most_rows);
  const Sampling& sampling = plan.sampling;
  const uint64_t repeats = sampling.kind == Sampling::kTree ? rows / std::max(input_rows, 1U) : 0;
  struct Totals {
    uint64_t slots = 0;
    uint64_t ids = 0;
    uint64_t dense = 0;
  };
  std::array<Totals, kGroups> groups;
  for (size_t output = 0; output < plan.outputs.size(); ++output) {
    const OutputPlan& own = plan.outputs[output];
    if (!own.IsFeature()) continue;
    const bool is_from_table = own.row_source == RowSource::kTable || own.row_source == RowSource::kInputAndTable;
    const uint64_t own_rows = is_from_table || sampling.merges_groups ? item_rows : rows;
    uint64_t leaves = 0;
    for (const Piece& piece : input[output]) leaves += uint64_t{piece.items.size()} * own.width;
    CheckItemCount(leaves);
    leaves = is_from_table ? (item_rows - std::min<uint64_t>(item_rows, input_rows)) *
                                 sampling.catalog->fewest_leaves[own.table_column]
                           : leaves * repeats;
    CheckExpansion(leaves, most_rows);
    Totals& totals = groups[own.group];
    totals.slots += own.role == Role::kSparse ? own_rows : 0;
    totals.ids += own.role == Role::kSparse ? leaves : 0;
    totals.dense += own.role == Role::kDense && !own.is_sequence ? own_rows * own.width : 0;
    CheckExpansion(std::max({totals.slots, totals.ids, totals.dense}), most_rows);
  }
}

}  // namespace serrate
