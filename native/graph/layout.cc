#include "graph/layout.h"

#include <utility>

#include "core/executor.h"

namespace serrate {
namespace {

struct Totals {
  uint64_t rows = 0;
  uint64_t steps = 0;
  uint64_t items = 0;
  uint32_t depth = 0;
};

Totals TotalsOf(std::span<const Piece> pieces) {
  Totals totals;
  for (const Piece& piece : pieces) {
    totals.rows += piece.rows.size();
    totals.steps += piece.steps.size();
    totals.items += piece.items.size();
    totals.depth = std::max(totals.depth, piece.column->depth);
  }
  return totals;
}

ArrayPlace Reserve(Layout& layout, uint64_t count, uint32_t item_bytes) {
  const ArrayPlace place{true, layout.size_bytes, CheckItemCount(count)};
  layout.size_bytes = RoundUp(layout.size_bytes + count * item_bytes, kAlignmentBytes);
  return place;
}

void LayOutFeatures(const Plan& plan, std::span<const Totals> totals, uint32_t group, Layout& layout) {
  FeatureArrays& features = layout.groups[group];
  const uint64_t ids_offset_bytes = layout.size_bytes;
  uint64_t ids = 0;
  uint64_t keys = 0;
  uint32_t id_bytes = 0;
  bool is_jagged = false;
  bool is_weighted = false;
  for (size_t output = 0; output < plan.outputs.size(); ++output) {
    const OutputPlan& feature = plan.outputs[output];
    if (feature.group != group) continue;
    is_jagged = is_jagged || feature.has_lengths;
    if (feature.role == Role::kDense && !feature.is_sequence) features.dense_width += feature.width;
    if (feature.role != Role::kSparse) continue;
    id_bytes = SizeOf(feature.type);
    layout.outputs[output].values = {true, ids_offset_bytes + ids * id_bytes, totals[output].items};
    ids += totals[output].items;
    ++keys;
    is_jagged = is_jagged || totals[output].depth > 0;
    is_weighted = is_weighted || feature.is_weighted;
  }
  features.ids = Reserve(layout, ids, id_bytes);
  features.dense = Reserve(layout, uint64_t{features.rows} * features.dense_width, sizeof(float));
  if (is_weighted) features.weights = Reserve(layout, ids, sizeof(float));
  if (is_jagged) {
    features.lengths = Reserve(layout, keys * features.rows, sizeof(int32_t));
    features.offsets = Reserve(layout, keys * features.rows + 1, sizeof(int32_t));
  }
}

}  // namespace

Pieces PiecesOf(std::span<const Slice> slices, size_t outputs) {
  Pieces pieces(outputs);
  for (size_t output = 0; output < outputs; ++output) {
    pieces[output].reserve(slices.size());
    for (const Slice& slice : slices)
      pieces[output].push_back({&slice.chunk->columns[output], {slice.begin, slice.end}});
  }
  return pieces;
}

MeasuredBatch::MeasuredBatch(std::vector<Slice> input, size_t outputs)
    : slices(std::move(input)), pieces(PiecesOf(slices, outputs)) {
  uint64_t rows = 0;
  for (const Slice& slice : slices) rows += slice.end - slice.begin;
  group_rows[0] = input_rows = CheckItemCount(rows);
}

void MeasuredBatch::DropPieces() {
  pieces.clear();
  store.reset();
  slices.clear();
}

Layout LayOut(const Plan& plan, const MeasuredBatch& batch) {
  Layout layout{.input_rows = batch.input_rows, .is_scarce = batch.is_scarce};
  layout.outputs.resize(plan.outputs.size());
  std::vector<Totals> totals(plan.outputs.size());
  for (size_t output = 0; output < totals.size(); ++output) totals[output] = TotalsOf(batch.pieces[output]);

  for (uint32_t group = 0; group < kGroups; ++group) {
    layout.groups[group].rows = batch.group_rows[group];
    LayOutFeatures(plan, totals, group, layout);
  }
  for (size_t output = 0; output < totals.size(); ++output) {
    const OutputPlan& own = plan.outputs[output];
    if (own.role == Role::kKey) continue;
    const Totals& total = totals[output];
    OutputArrays& arrays = layout.outputs[output];
    if (own.role == Role::kLabel || own.role == Role::kKept || (own.role == Role::kDense && own.is_sequence)) {
      arrays.values = Reserve(layout, total.items * own.width, SizeOf(own.type));
    }
    if (own.is_sequence || own.type == LeafType::kUint8) arrays.steps = Reserve(layout, total.rows, sizeof(int32_t));
    if (own.is_sequence && own.role == Role::kSparse && (total.depth == 2 || own.has_step_lengths)) {
      arrays.step_lengths = Reserve(layout, total.steps, sizeof(int32_t));
    }
  }
  return layout;
}

}  // namespace serrate
