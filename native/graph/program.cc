#include "graph/program.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "ops/operators.h"

namespace serrate {

Program::Program(std::shared_ptr<const Plan> plan, Constants::Loader loader)
    : plan_(std::move(plan)), constants_(std::move(loader)) {
  static std::atomic<uint64_t> programs_made = 0;
  serial_ = ++programs_made;
  operators_.reserve(plan_->nodes.size());
  for (const Node& node : plan_->nodes) operators_.emplace_back(node.op, constants_);
  for (uint32_t input = 0; input < plan_->input_count; ++input) origins_.push_back(input);
  for (size_t node = 0; node < operators_.size(); ++node) {
    const std::vector<uint32_t>& inputs = plan_->nodes[node].inputs;
    const auto own = static_cast<uint32_t>(origins_.size());
    origins_.push_back(std::holds_alternative<JoinedOp>(operators_[node]) ? own
                       : inputs.empty()                                   ? 0
                                                                          : origins_[inputs[0]]);
  }
  LinkNodes();

  const Sampling& sampling = plan_->sampling;
  if (sampling.catalog) catalog_ = sampling.catalog->View(constants_.shared().For(sampling.catalog));
  if (!sampling.nulls) return;
  for (const Column& column : sampling.nulls->columns)
    nulls_.push_back(constants_.shared().For(sampling.nulls)(column));
}

Program::~Program() = default;

const Operator& Program::OperatorOf(uint32_t node) const { return operators_[node]; }

void Program::NameJoinedColumn(Error& error) const {
  if (!error.input || *error.input < plan_->input_count || operators_.empty()) return;
  const auto* joined = std::get_if<JoinedOp>(&operators_[*error.input - plan_->input_count]);
  if (joined == nullptr) return;
  error.message = "in " + joined->subject + ", " + error.message;
  error.input = plan_->OriginOf(*error.input);
}

void Program::LinkNodes() {
  const auto defers = [](const auto& op) { return op.kDefers; };
  const auto owns_result = [](const auto& op) { return op.kOwnsResult; };
  links_.resize(operators_.size());
  for (uint32_t node = 0; node < links_.size(); ++node) {
    for (const uint32_t input : plan_->nodes[node].inputs) {
      if (input < plan_->input_count) continue;
      const uint32_t source = input - plan_->input_count;
      links_[source].readers.push_back(node);
      ++links_[node].node_inputs;
      if (std::visit(defers, operators_[source])) links_[node].needs_flush = true;
    }
  }
  uint32_t last_scratch_reader = 0;
  for (uint32_t node = 0; node < links_.size(); ++node) {
    Links& own = links_[node];
    if (!own.readers.empty() && !std::visit(owns_result, operators_[node])) {
      last_scratch_reader = std::max(last_scratch_reader, own.readers.back());
    }
    own.frees_scratch = last_scratch_reader <= node;
  }
}

}  // namespace serrate
