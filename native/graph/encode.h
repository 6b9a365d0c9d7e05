#pragma once

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "core/chunk.h"
#include "core/executor.h"
#include "graph/dictionary_ids.h"
#include "graph/encoding.h"
#include "graph/error_messages.h"
#include "graph/program.h"
#include "ops/aligned.h"
#include "ops/choose_rows.h"
#include "ops/cross.h"
#include "ops/drop_missing.h"
#include "ops/ids.h"
#include "ops/keep_text.h"
#include "ops/labels.h"
#include "ops/shape.h"

namespace serrate {

/// One run of a program's operators over one chunk. It must last until its steps have run.
template <Executor E>
class ChunkEncoder {
 public:
  /// The CPU must be given `dictionaries`.
  ChunkEncoder(E& executor, const Program& program, EncodedChunk& encoded, DictionaryIds* dictionaries = nullptr)
      : executor_(executor), dictionaries_(dictionaries), program_(program), encoded_(encoded) {}

  /// `inputs` are in the executor's memory.
  void Run(std::vector<Column> inputs, uint32_t rows, const EncodeOptions& options) {
    inputs_ = std::move(inputs);
    encoded_.rows = options.rows ? static_cast<uint32_t>(options.rows->size()) : rows;
    if (options.rows) {
      const Selection chosen{Place(executor_, options.rows->data(), encoded_.rows), encoded_.rows};
      for (Column& column : inputs_) executor_.Fork([&] { SelectRows(executor_, column, chosen); });
    }
    // A flag for each output that dropped a missing value, one for any fault, and one for each row.
    const size_t outputs = program_.operators().size();
    flags_ = encoded_.arena.Allocate<uint8_t>(outputs + 1 + encoded_.rows);
    executor_.Zero(flags_, outputs + 1 + encoded_.rows);
    faults_ = {.bad_rows = flags_ + outputs + 1, .any = flags_ + outputs, .first = options.first_fault};
    shaped_ = options.shaped;
    // The host has run an output's kernels by its end, so the next can be split in the same memory, which is in cache.
    executor_.Then(
        [this, is_whole = !options.rows] { EncodeOutputs(E::kUsesHostMemory && is_whole && shaped_ == nullptr); });
    executor_.Then([this, outputs] {
      CheckAlignment();
      executor_.Fetch(flags_, outputs + 1, [this](const uint8_t* raised) { ActOnFlags(raised); });
    });
  }

  /// Once its steps have run: ascending, and counted among the rows chosen.
  std::vector<uint32_t>& bad_rows() { return bad_rows_; }

 private:
  void EncodeOutputs(bool reuses_scratch) {
    const std::vector<Operator>& operators = program_.operators();
    encoded_.columns.reserve(operators.size());
    for (uint32_t output = 0; output < operators.size(); ++output) {
      const uint32_t other = operators[output].plan->aligned_with;
      if (other == kNoIndex) continue;
      uncut_steps_.resize(operators.size());
      for (const uint32_t one : {output, other}) uncut_steps_[one] = encoded_.arena.Allocate<uint32_t>(encoded_.rows);
    }
    for (uint32_t output = 0; output < operators.size(); ++output) {
      const Operator& op = operators[output];
      const bool reads_one = op.plan->ReadsInput() && op.plan->inputs.size() == 1;
      encoded_.columns.push_back(reads_one ? inputs_[op.plan->inputs[0]] : Column{.rows = encoded_.rows});
      if (!op.plan->ReadsInput()) continue;
      const auto encode = [this, output] { EncodeOutput(output); };
      op.relations == nullptr ? executor_.Fork(encode) : executor_.Then(encode);
      if (reuses_scratch) executor_.scratch().Reset();
    }
  }

  /// Its column starts as its input, and is changed in place.
  void EncodeOutput(uint32_t output) {
    ShapeInputs(program_.operators()[output], encoded_.columns[output], FaultsOf(output));
    executor_.Then([this, output] {
      const Operator& op = program_.operators()[output];
      Column& column = encoded_.columns[output];
      if (shaped_ != nullptr) shaped_->push_back(column);
      if (op.plan->method == Method::kText) return KeepText(executor_, column, encoded_.arena);
      column = EncodeLeaves(op, column, flags_ + output, FaultsOf(output).Below(column, column.depth));
      if (op.plan->duty == Duty::kRelation) relations_ = column.leaves.As<int32_t>();
    });
  }

  void ActOnFlags(const uint8_t* raised) {
    const size_t outputs = encoded_.columns.size();
    for (size_t output = 0; output < outputs; ++output) {
      Column& column = encoded_.columns[output];
      if (raised[output] == 0) continue;
      column.leaves.type == LeafType::kInt64 ? DropMissing<int64_t>(executor_, column, encoded_.arena)
                                             : DropMissing<int32_t>(executor_, column, encoded_.arena);
    }
    if (raised[outputs] == 0) return;
    executor_.Fetch(faults_.bad_rows, encoded_.rows, [this](const uint8_t* is_bad) {
      for (uint32_t row = 0; row < encoded_.rows; ++row) {
        if (is_bad[row] != 0) bad_rows_.push_back(row);
      }
    });
  }

  Faults FaultsOf(uint32_t output) const {
    const std::vector<uint32_t>& inputs = program_.plan().outputs[output].inputs;
    Faults faults = faults_;
    faults.output = output;
    faults.input = inputs.empty() ? 0 : inputs[0];
    return faults;
  }

  void CheckAlignment() {
    for (uint32_t output = 0; output < encoded_.columns.size(); ++output) {
      const OutputPlan& own = program_.plan().outputs[output];
      if (own.aligned_with == kNoIndex) continue;
      executor_.ForEach(encoded_.rows, AlignedKernel{uncut_steps_[output], uncut_steps_[own.aligned_with],
                                                     own.drops_last_step, FaultsOf(output)});
    }
  }

  void ShapeInputs(const Operator& op, Column& column, const Faults& faults) {
    const std::vector<uint32_t>& inputs = op.plan->inputs;
    for (const uint32_t input : inputs) CheckShape(*op.plan, input, inputs_[input]);
    if (inputs.empty()) {
      column.leaves.count = column.rows;
    } else if (op.relations != nullptr) {
      executor_.Flush();
      ChooseRows(executor_, column, {relations_, op.relations});
    } else if (inputs.size() == 1) {
      Shape(executor_, column, op.shape, faults, uncut_steps_.empty() ? nullptr : uncut_steps_[faults.output]);
    } else {
      CrossInputs(op, column, faults);
    }
  }

  void CrossInputs(const Operator& op, Column& column, const Faults& faults) {
    const auto shaped = std::make_shared<std::vector<Column>>();
    for (const uint32_t input : op.plan->inputs) shaped->push_back(inputs_[input]);
    for (Column& part : *shaped) executor_.Fork([&] { Shape(executor_, part, op.shape, faults); });
    executor_.Then([this, &op, &column, faults, shaped] {
      std::vector<CrossPart> parts;
      for (const Column& part : *shaped) {
        parts.push_back({part.depth == 0 ? Level{} : part.levels[0], part.leaves, op.plan->inputs[parts.size()]});
      }
      Cross(executor_, parts, op.key, faults, column);
    });
  }

  Column EncodeLeaves(const Operator& op, const Column& shaped, uint8_t* has_missing, const Faults& faults) {
    const OutputPlan& plan = *op.plan;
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
        const bool is_parsed = leaves.type == LeafType::kText && key.type == KeyType::kInteger;
        if (!is_real && !is_parsed && (output.has_missing != nullptr || key.has_fill)) return;
        return DeferIds(KeyKernel<HashBuckets>{leaves, key, {}, output});
      }
    }
  }

  template <class Kernel>
  void DeferIds(const Kernel& kernel) {
    if constexpr (E::kUsesHostMemory) {
      dictionaries_->Defer(executor_, program_.serial(), kernel);
    } else {
      executor_.Defer(kernel.leaves.count, kernel);
    }
  }

  E& executor_;
  DictionaryIds* dictionaries_;
  const Program& program_;
  EncodedChunk& encoded_;
  std::vector<Column> inputs_;
  /// For each output that is aligned with another, or another with it.
  std::vector<uint32_t*> uncut_steps_;
  uint8_t* flags_ = nullptr;
  Faults faults_;
  std::vector<Column>* shaped_ = nullptr;
  const int32_t* relations_ = nullptr;
  std::vector<uint32_t> bad_rows_;
};

}  // namespace serrate
