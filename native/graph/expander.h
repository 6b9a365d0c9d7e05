#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "graph/expansion_limits.h"
#include "graph/layout.h"
#include "graph/program.h"
#include "ops/gather.h"
#include "sampling/edge_pairs.h"
#include "sampling/made_columns.h"
#include "sampling/masks.h"
#include "sampling/negatives.h"
#include "sampling/targets.h"
#include "sampling/tree_nodes.h"

namespace serrate {

/// Draws for one batch, and turns the pieces of its input rows into those of the sampled batch. Ids are only measured
/// here: they are gathered once, straight into the batch's buffer.
template <Executor E>
class Expander {
 public:
  Expander(E& executor, const Program& program, const DrawKey& draw_key, MeasuredBatch& batch)
      : executor_(executor),
        program_(program),
        plan_(program.plan()),
        batch_(batch),
        store_(*batch.store),
        input_(std::exchange(batch.pieces, Pieces(batch.pieces.size()))),
        context_{executor,
                 store_.arena,
                 plan_.sampling,
                 program.catalog(),
                 draw_key,
                 batch.input_rows,
                 [this](uint64_t rows, uint64_t items) {
                   CheckExpansionFits(plan_, input_, batch_.input_rows, rows, items);
                 }} {}

  void Run() {
    const Sampling& sampling = plan_.sampling;
    draws_ = Draw();
    if (sampling.nulls) {
      masked_origins_ = Masked(context_, draws_, draws_.origins, context_.rows, 0);
      masked_items_ = Masked(context_, draws_, draws_.items, context_.catalog.weights.items, draws_.target_stride);
    }
    const uint32_t rows = sampling.kind == Sampling::kEdges ? 2 * context_.rows : draws_.origins.count;
    batch_.group_rows = {sampling.merges_groups ? draws_.items.count : rows, draws_.items.count};
    batch_.is_scarce = draws_.is_scarce;
    for (size_t output = 0; output < plan_.outputs.size(); ++output)
      executor_.Fork([this, output] { AddOutput(output); });
    executor_.Settle();
    executor_.Flush();
  }

 private:
  Draws Draw() {
    const uint32_t rows = context_.rows;
    const Column items = InputFor(SamplerRole::kItem);
    const auto* numbers = items.leaves.As<uint32_t>();
    switch (plan_.sampling.kind) {
      case Sampling::kNegatives:
        return DrawNegatives(context_, numbers, InputFor(SamplerRole::kUser).leaves.template As<uint32_t>());
      case Sampling::kTree:
        return DrawTreeNodes(context_, numbers);
      case Sampling::kSequence:
        return DrawTargets(context_, items);
      case Sampling::kEdges:
        return DrawEdgePairs(context_, InputFor(SamplerRole::kRelation).leaves.template As<uint32_t>());
      case Sampling::kPairs:
        context_.check_fits(context_.draw_key.pairs->rows.size(), context_.draw_key.pairs->rows.size());
        return {Uploaded(context_.draw_key.pairs->rows), Uploaded(context_.draw_key.pairs->items)};
      case Sampling::kNone:
        break;
    }
    return {{nullptr, rows}, {numbers, plan_.sampling.has_input_items ? rows : 0}};
  }

  Selection Uploaded(const std::vector<uint32_t>& numbers) {
    auto* copy = store_.arena.Allocate<uint32_t>(numbers.size());
    executor_.Upload(copy, numbers.data(), numbers.size() * sizeof(uint32_t));
    return {copy, static_cast<uint32_t>(numbers.size())};
  }

  /// Empty where the plan has no such output, or the batch no rows.
  Column InputFor(SamplerRole role) {
    for (size_t output = 0; output < plan_.outputs.size(); ++output) {
      if (plan_.outputs[output].sampler_role != role || input_[output].empty()) continue;
      const Column joined = Concatenate(executor_, input_[output], store_.arena);
      executor_.Flush();
      return joined;
    }
    return {};
  }

  void AddOutput(size_t output) {
    const OutputPlan& own = plan_.outputs[output];
    const uint32_t rows = context_.rows;
    if (own.role == Role::kKey) return;
    if (own.row_source == RowSource::kSampler) return AddMade(output);
    if (own.row_source != RowSource::kInput) {
      const uint32_t own_rows = own.row_source == RowSource::kTable ? 0 : rows;
      const Selection items = IsMasked(own) ? masked_items_ : draws_.items;
      AddInputRows(output, {nullptr, own_rows});
      if (items.count == own_rows) return;
      const Selection added{items.indices + own_rows, items.count - own_rows};
      const Column& column = context_.catalog.columns[own.table_column + context_.draw_key.step % own.table_columns];
      return executor_.Then([this, output, added, &column] { AddPicks(output, column, added); });
    }
    if (own.sampler_role == SamplerRole::kLabel && plan_.sampling.kind == Sampling::kTree)
      return AddExpandedLabels(output);
    AddInputRows(output, draws_.origins);
    if (plan_.sampling.merges_groups && own.IsFeature()) {
      executor_.Then(
          [this, output, rows, &own] { batch_.pieces[output].push_back(Blank(own, draws_.items.count - rows)); });
    }
  }

  bool IsMasked(const OutputPlan& own) const { return plan_.sampling.nulls && own.null_column != kNoIndex; }

  /// `origins` is the start of those that were drawn.
  void AddInputRows(size_t output, Selection origins) {
    const OutputPlan& own = plan_.outputs[output];
    std::vector<Piece> pieces = std::move(input_[output]);
    if (origins.count == 0) return;
    if (!IsMasked(own) && origins.indices == nullptr && !own.drops_last_step) {
      batch_.pieces[output] = std::move(pieces);
      return;
    }
    if (!IsMasked(own)) return AddPicks(output, Joined(own, pieces), origins, own.drops_last_step);
    const auto add_masked = [this, output, origins, &own](std::vector<Piece> unmasked) {
      unmasked.push_back(WholePiece(program_.nulls()[own.null_column]));
      AddPicks(output, Joined(own, unmasked), {masked_origins_.indices, origins.count});
    };
    if (!own.drops_last_step) return add_masked(std::move(pieces));
    Column& shortened = store_.columns.emplace_back(Joined(own, pieces));
    Gather(executor_, shortened, origins, store_.arena, /*drops_last_step=*/true);
    executor_.Then([this, add_masked, &shortened] {
      executor_.Flush();
      add_masked({WholePiece(shortened)});
    });
  }

  /// The dense matrix is interleaved from whole columns.
  static bool IsGatheredNow(const OutputPlan& own) { return own.role == Role::kDense && !own.is_sequence; }

  /// Ready for AddPicks. Single ids are not read until the batch is assembled, so their copies can share a launch.
  Column Joined(const OutputPlan& own, std::span<const Piece> pieces) {
    const Column joined = Concatenate(executor_, pieces, store_.arena);
    if (joined.depth > 0 || IsGatheredNow(own) || own.drops_last_step) executor_.Flush();
    return joined;
  }

  void AddPicks(size_t output, const Column& column, Selection chosen, bool drops_last_step = false) {
    std::vector<Piece>& pieces = batch_.pieces[output];
    if (IsGatheredNow(plan_.outputs[output])) {
      Column& gathered = store_.columns.emplace_back(column);
      Gather(executor_, gathered, chosen, store_.arena);
      return executor_.Then([&] { pieces.push_back(WholePiece(gathered)); });
    }
    Picks& picks = store_.picks.emplace_back();
    Pick(executor_, column, chosen, drops_last_step, store_.arena, store_.arena, picks);
    executor_.Then([&] { pieces.push_back(WholePiece(picks.shape, &picks)); });
  }

  void AddWhole(size_t output, const Column& column) {
    batch_.pieces[output].push_back(WholePiece(store_.columns.emplace_back(column)));
  }

  Piece Blank(const OutputPlan& own, uint32_t rows) {
    const bool holds_lists = own.role == Role::kSparse || own.is_sequence;
    return WholePiece(store_.columns.emplace_back(BlankColumn(context_, own.type, own.width, holds_lists, rows)));
  }

  void AddExpandedLabels(size_t output) {
    const LeafType type = plan_.outputs[output].type;
    const uint32_t added = draws_.origins.count - context_.rows;
    void* labels = store_.arena.Allocate<uint8_t>(size_t{added} * SizeOf(type));
    executor_.Defer(added, ExpandedLabelsKernel{type, draws_.first_negative - context_.rows, labels});
    batch_.pieces[output] = input_[output];
    AddWhole(output, NumberColumn(type, labels, added));
  }

  void AddMade(size_t output) {
    const OutputPlan& own = plan_.outputs[output];
    if (own.role == Role::kSparse) return AddSlots(output);
    if (own.sampler_role != SamplerRole::kProbabilities) {
      const Selection numbers = own.sampler_role == SamplerRole::kHits ? draws_.hits : draws_.indices;
      return AddWhole(output, NumberColumn(LeafType::kInt32, numbers.indices, numbers.count));
    }
    auto* shares = store_.arena.Allocate<float>(draws_.items.count);
    executor_.Defer(draws_.items.count, ProbabilitiesKernel{context_.catalog.weights, draws_,
                                                            context_.rows + plan_.sampling.count, shares});
    AddWhole(output, NumberColumn(LeafType::kFloat32, shares, draws_.items.count));
  }

  /// A table of a graph: each edge's left node, if it is the table's, and then its right.
  void AddSlots(size_t output) {
    const OutputPlan& own = plan_.outputs[output];
    const uint32_t edges = context_.rows;
    if (edges == 0) return;
    std::vector<Piece> pieces;
    for (const uint32_t side : own.sides) {
      if (side == kNoIndex) pieces.push_back(Blank(own, edges));
      if (side != kNoIndex) pieces.insert(pieces.end(), input_[side].begin(), input_[side].end());
    }
    if (slots_ == nullptr) {
      slots_ = store_.arena.Allocate<uint32_t>(size_t{2} * edges);
      executor_.ForEach(2 * edges, SlotsKernel{edges, slots_});
    }
    AddPicks(output, Joined(own, pieces), {slots_, 2 * edges});
  }

  E& executor_;
  const Program& program_;
  const Plan& plan_;
  MeasuredBatch& batch_;
  SampledStore& store_;
  Pieces input_;
  DrawContext<E> context_;
  Draws draws_;
  Selection masked_origins_;
  Selection masked_items_;
  uint32_t* slots_ = nullptr;
};

/// For a batch whose pieces have been measured. A plain plan leaves it as it is.
template <Executor E>
void Expand(E& executor, const Program& program, const DrawKey& draw_key, MeasuredBatch& batch) {
  if (program.plan().IsPlain()) return;
  batch.store = std::make_unique<SampledStore>(executor.scratch().memory());
  Expander<E>(executor, program, draw_key, batch).Run();
}

}  // namespace serrate
