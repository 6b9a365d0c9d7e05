#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "core/chunk.h"
#include "core/executor.h"
#include "graph/encoding.h"
#include "graph/program.h"
#include "ops/drop_missing.h"
#include "ops/operators.h"

namespace serrate {

/// One run of a program's graph over one chunk. It must last until its steps have run.
template <Executor E>
class ChunkEncoder {
 public:
  /// The CPU must be given `dictionaries`.
  ChunkEncoder(E& executor, const Program& program, EncodedChunk& encoded, DictionaryIds* dictionaries = nullptr)
      : executor_(executor), dictionaries_(dictionaries), program_(program), plan_(program.plan()), encoded_(encoded) {}

  /// `inputs` are in the executor's memory. One that all the rows share has a single row.
  void Run(const std::vector<Column>& inputs, uint32_t rows, const EncodeOptions& options) {
    const size_t nodes = plan_.nodes.size();
    is_for_fit_ = options.is_for_fit;
    values_.reserve(plan_.input_count + nodes);
    values_.assign(inputs.begin(), inputs.begin() + plan_.input_count);
    encoded_.rows = options.rows ? static_cast<uint32_t>(options.rows->size()) : rows;
    if (options.rows) {
      const Selection chosen{Place(executor_, options.rows->data(), encoded_.rows), encoded_.rows};
      for (Column& column : values_) {
        if (column.rows == rows) executor_.Fork([&] { SelectRows(executor_, column, chosen); });
      }
    }

    // A flag for each node that dropped a missing value, one for any fault, and one for each row.
    flags_ = encoded_.arena.Allocate<uint8_t>(nodes + 1 + encoded_.rows);
    executor_.Zero(flags_, nodes + 1 + encoded_.rows);
    faults_ = {.bad_rows = flags_ + nodes + 1, .any = flags_ + nodes, .first = options.first_fault};

    executor_.Then([this, reuses_scratch = !options.rows && !options.inspect] { RunNodes(reuses_scratch); });
    executor_.Then(
        [this, nodes] { executor_.Fetch(flags_, nodes + 1, [this](const uint8_t* raised) { Finish(raised); }); });
  }

  /// Once its steps have run: ascending, and counted among the rows chosen.
  std::vector<uint32_t>& bad_rows() { return bad_rows_; }
  const std::vector<Column>& values() const { return values_; }

 private:
  void RunNodes(bool reuses_scratch) {
    const std::vector<Program::Links>& nodes = program_.links();
    if constexpr (E::kUsesHostMemory) {
      dictionaries_->UseProgram(program_.serial());
      for (uint32_t node = 0; node < nodes.size(); ++node) {
        const std::vector<uint32_t>& inputs = plan_.nodes[node].inputs;
        inputs.empty() ? values_.push_back(Nulls()) : values_.push_back(values_[inputs[0]]);
        RunNode(node);
        // The next feature is then split in the same memory, which is still in cache.
        if (reuses_scratch && nodes[node].frees_scratch) executor_.scratch().Reset();
      }
    } else {
      // Each node also waits for its turn in this loop, so that the check of a column comes before its use.
      values_.resize(plan_.input_count + nodes.size());
      for (const Program::Links& node : nodes) awaited_.push_back(node.node_inputs + 1);
      for (uint32_t node = 0; node < nodes.size(); ++node) StartIfReady(node);
    }
  }

  /// On a GPU, nodes that do not depend on each other go on side by side, and so share their waits.
  void StartIfReady(uint32_t node) {
    if (--awaited_[node] > 0) return;
    executor_.Fork([this, node] {
      const std::vector<uint32_t>& inputs = plan_.nodes[node].inputs;
      values_[plan_.input_count + node] = inputs.empty() ? Nulls() : values_[inputs[0]];
      if (program_.links()[node].needs_flush) executor_.Flush();
      RunNode(node);
      executor_.Then([this, node] {
        for (const uint32_t reader : program_.links()[node].readers) StartIfReady(reader);
      });
    });
  }

  Column Nulls() const { return {.rows = encoded_.rows, .leaves = {.count = encoded_.rows}}; }

  void RunNode(uint32_t node) {
    const uint32_t value = plan_.input_count + node;
    const uint32_t* origins = program_.origins().data();
    NodeRun<E> run{
        executor_,     values_[value], plan_.nodes[node].inputs, values_.data(), origins, encoded_.arena, faults_,
        flags_ + node, dictionaries_,  plan_.nodes[node].name};
    run.is_only_tallied = is_for_fit_ && program_.links()[node].readers.empty();
    run.faults.node = node;
    run.faults.input = origins[value];
    try {
      std::visit([&run](const auto& op) { op.Run(run); }, program_.OperatorOf(node));
    } catch (Error& error) {
      program_.NameJoinedColumn(error);
      throw;
    }
  }

  void Finish(const uint8_t* raised) {
    encoded_.columns.reserve(plan_.outputs.size());
    for (const OutputPlan& output : plan_.outputs) {
      if (output.value == kNoIndex) {
        encoded_.columns.push_back({.rows = encoded_.rows});
        continue;
      }
      Column& column = encoded_.columns.emplace_back(values_[output.value]);
      if (raised[output.value - plan_.input_count] == 0) continue;
      column.leaves.type == LeafType::kInt64 ? DropMissing<int64_t>(executor_, column, encoded_.arena)
                                             : DropMissing<int32_t>(executor_, column, encoded_.arena);
    }
    for (Column& column : encoded_.columns) {
      if (column.rows == encoded_.rows) continue;
      executor_.Then([this, &column] {
        executor_.Flush();
        RepeatRow(executor_, column, encoded_.rows, encoded_.arena);
      });
    }
    if (raised[plan_.nodes.size()] == 0) return;
    executor_.Fetch(faults_.bad_rows, encoded_.rows, [this](const uint8_t* is_bad) {
      for (uint32_t row = 0; row < encoded_.rows; ++row) {
        if (is_bad[row] != 0) bad_rows_.push_back(row);
      }
    });
  }

  E& executor_;
  DictionaryIds* dictionaries_;
  const Program& program_;
  const Plan& plan_;
  EncodedChunk& encoded_;
  /// Never reallocated, as steps refer to them.
  std::vector<Column> values_;
  /// For each node, how many things must still happen before it starts.
  std::vector<uint32_t> awaited_;
  bool is_for_fit_ = false;
  uint8_t* flags_ = nullptr;
  Faults faults_;
  std::vector<uint32_t> bad_rows_;
};

}  // namespace serrate
