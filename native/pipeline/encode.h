#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "core/chunk.h"
#include "core/executor.h"
#include "ops/aligned.h"
#include "ops/choose_rows.h"
#include "ops/cross.h"
#include "ops/drop_missing.h"
#include "ops/ids.h"
#include "ops/keep_text.h"
#include "ops/labels.h"
#include "ops/shape.h"
#include "pipeline/dictionary_ids.h"
#include "pipeline/encoding.h"
#include "pipeline/fault_words.h"
#include "pipeline/place_column.h"
#include "pipeline/program.h"

namespace serrate {

/// One run of a program's operators over one chunk.
template <Executor E>
class ChunkEncoder {
 public:
  ChunkEncoder(E& executor, DictionaryIds& dictionaries, const Program& program, EncodedChunk& encoded)
      : executor_(executor), dictionaries_(dictionaries), program_(program), encoded_(encoded) {}

  /// Returns the numbers of the bad rows, counted among those chosen.
  std::vector<uint32_t> Run(const Chunk& chunk, const EncodeOptions& options) {
    const std::vector<Operator>& operators = program_.operators();
    const auto outputs = static_cast<uint32_t>(operators.size());
    const uint32_t rows = options.rows ? static_cast<uint32_t>(options.rows->size()) : chunk.rows;
    encoded_.rows = rows;
    PlaceInputs(chunk, options);

    // A flag for each output that dropped a missing value, one for any fault, and one for each row.
    auto* flags = encoded_.arena.Allocate<uint8_t>(size_t{outputs} + 1 + rows);
    executor_.Zero(flags, size_t{outputs} + 1 + rows);
    const Faults chunk_faults{.bad_rows = flags + outputs + 1, .any = flags + outputs, .first = options.first_fault};
    encoded_.columns.reserve(outputs);
    for (uint32_t output = 0; output < outputs; ++output) {
      const Operator& op = operators[output];
      if (!op.plan->ReadsInput()) {
        encoded_.columns.push_back({.rows = rows});
        continue;
      }
      const Faults faults = FaultsOf(output, chunk_faults);
      const Column shaped = ShapeInputs(op, faults);
      if (options.shaped != nullptr) options.shaped->push_back(shaped);
      encoded_.columns.push_back(EncodeLeaves(op, shaped, flags + output, faults.Below(shaped, shaped.depth)));
      if (op.plan->duty == Duty::kRelation) relations_ = encoded_.columns.back().leaves.template As<int32_t>();
      // The host has run the kernels by now, so the next output can be split in the same memory, which is in cache.
      if (E::kUsesHostMemory && !options.rows && options.shaped == nullptr) executor_.scratch().Reset();
    }
    executor_.Flush();
    CheckAlignment(chunk_faults);

    std::vector<uint8_t> raised(outputs + 1);
    executor_.Download(raised.data(), flags, raised.size());
    for (uint32_t output = 0; output < outputs; ++output) {
      Column& column = encoded_.columns[output];
      if (raised[output] == 0) continue;
      column.leaves.type == LeafType::kInt64 ? DropMissing<int64_t>(executor_, column, encoded_.arena)
                                             : DropMissing<int32_t>(executor_, column, encoded_.arena);
    }
    return raised[outputs] == 0 ? std::vector<uint32_t>{} : ListBadRows(chunk_faults.bad_rows, rows);
  }

 private:
  Faults FaultsOf(uint32_t output, Faults faults) const {
    const std::vector<uint32_t>& inputs = program_.plan().outputs[output].inputs;
    faults.output = output;
    faults.input = inputs.empty() ? 0 : inputs[0];
    return faults;
  }

  void CheckAlignment(const Faults& faults) {
    for (uint32_t output = 0; output < encoded_.columns.size(); ++output) {
      const uint32_t other = program_.plan().outputs[output].aligned_with;
      if (other == kNoIndex) continue;
      executor_.ForEach(encoded_.rows, AlignedKernel{encoded_.columns[output].levels[0],
                                                     encoded_.columns[other].levels[0], FaultsOf(output, faults)});
    }
  }

  void PlaceInputs(const Chunk& chunk, const EncodeOptions& options) {
    ColumnPlacer<E> place(executor_);
    const Selection chosen{options.rows ? Place(executor_, options.rows->data(), encoded_.rows) : nullptr,
                           encoded_.rows};
    inputs_.reserve(chunk.columns.size());
    for (const Column& column : chunk.columns) {
      const Column placed = options.is_placed ? column : place(column);
      inputs_.push_back(options.rows ? SelectRows(executor_, placed, chosen) : placed);
    }
  }

  Column ShapeInputs(const Operator& op, const Faults& faults) {
    const std::vector<uint32_t>& inputs = op.plan->inputs;
    for (const uint32_t input : inputs) CheckShape(*op.plan, input, inputs_[input]);
    if (inputs.empty()) return {.rows = encoded_.rows, .leaves = {.count = encoded_.rows}};
    if (op.relations != nullptr) {
      executor_.Flush();
      return ChooseRows(executor_, inputs_[inputs[0]], {relations_, op.relations});
    }
    if (inputs.size() == 1) return Shape(executor_, inputs_[inputs[0]], op.shape, faults);
    std::vector<CrossPart> parts;
    for (const uint32_t input : inputs) {
      const Column part = Shape(executor_, inputs_[input], op.shape, faults);
      parts.push_back({part.depth == 0 ? Level{} : part.levels[0], part.leaves, input});
    }
    return Cross(executor_, parts, encoded_.rows, op.key, faults);
  }

  Column EncodeLeaves(const Operator& op, const Column& shaped, uint8_t* has_missing, const Faults& faults) {
    const OutputPlan& plan = *op.plan;
    if (plan.method == Method::kText) return KeepText(executor_, shaped.leaves, encoded_.arena);
    const uint32_t count = shaped.leaves.count;
    Column column{.rows = shaped.rows, .width = plan.width};
    // The innermost lists of a dense feature are all `width` long, so they need no offsets.
    column.depth = plan.role == Role::kDense ? (plan.is_sequence ? 1 : 0) : shaped.depth;
    for (uint32_t depth = 0; depth < column.depth; ++depth) {
      const Level& level = shaped.levels[depth];
      auto* offsets = encoded_.arena.Allocate<uint32_t>(level.count + 1);
      executor_.Copy(offsets, level.offsets, (size_t{level.count} + 1) * sizeof(uint32_t));
      column.levels[depth] = {.offsets = offsets, .count = level.count};
    }
    if (shaped.weighted) {
      auto* weights = encoded_.arena.Allocate<float>(count);
      executor_.Defer(count, NumberKernel{shaped.weights, {op.unit_weight, 1}, weights, faults, /*are_weights=*/true});
      column.weighted = true;
      column.weights = NumberLeaves(LeafType::kFloat32, weights, count);
    }
    void* values = encoded_.arena.Allocate<uint8_t>(size_t{count} * SizeOf(plan.type));
    column.leaves = NumberLeaves(plan.type, values, count);

    // Leaving out a step's only value would shift the later steps.
    const bool may_drop = !plan.refuses_missing && !(plan.is_sequence && shaped.depth == 1);
    DeferKernel(op, shaped.leaves, {values, plan.type == LeafType::kInt64, may_drop ? has_missing : nullptr, faults});
    return column;
  }

  void DeferKernel(const Operator& op, const Leaves& leaves, IdOutput output) {
    const OutputPlan& plan = *op.plan;
    const auto number_count = static_cast<uint32_t>(plan.numbers.size());
    const KeyRule key = FinalKeyRule(op);
    switch (plan.method) {
      case Method::kNumber:
        return executor_.Defer(leaves.count,
                               NumberKernel{leaves, op.number, static_cast<float*>(output.ids), output.faults});
      case Method::kLabel:
        return executor_.Defer(
            leaves.count, LabelKernel{leaves, plan.label_method, op.numbers, number_count, op.keys,
                                      static_cast<uint32_t>(plan.keys.size()), plan.type, output.ids, output.faults});
      case Method::kBuckets:
        return DeferIds(BucketKernel{leaves, op.number, op.numbers, number_count, output});
      case Method::kLookup:
        return DeferIds(LookupKernel{leaves, key, op.lookup, output});
      case Method::kHash:
        return DeferIds(KeyKernel<HashBuckets>{leaves, key, {plan.id_count, plan.uses_farmhash}, output});
      case Method::kIdentity:
        return DeferIds(IdentityKernel{leaves, key, plan.id_count - 1, output});
      case Method::kText:
        return;
      case Method::kCheckKeys: {
        const bool is_real = leaves.type >= LeafType::kFloat16 && leaves.type <= LeafType::kFloat64;
        const bool is_parsed = leaves.type == LeafType::kText && key.is_integer;
        if (!is_real && !is_parsed && (output.has_missing != nullptr || key.has_fill)) return;
        return DeferIds(KeyKernel<HashBuckets>{leaves, key, {}, output});
      }
    }
  }

  template <class Kernel>
  void DeferIds(const Kernel& kernel) {
    dictionaries_.Defer(executor_, program_.serial(), kernel);
  }

  std::vector<uint32_t> ListBadRows(const uint8_t* flags, uint32_t rows) {
    std::vector<uint8_t> is_bad(rows);
    executor_.Download(is_bad.data(), flags, rows);
    std::vector<uint32_t> bad_rows;
    for (uint32_t row = 0; row < rows; ++row) {
      if (is_bad[row] != 0) bad_rows.push_back(row);
    }
    return bad_rows;
  }

  E& executor_;
  DictionaryIds& dictionaries_;
  const Program& program_;
  EncodedChunk& encoded_;
  std::vector<Column> inputs_;
  const int32_t* relations_ = nullptr;
};

}  // namespace serrate
