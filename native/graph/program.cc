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
  for (uint32_t value = 0; value < plan_->input_count + operators_.size(); ++value)
    origins_.push_back(plan_->OriginOf(value));
  LinkNodes();

  const Sampling& sampling = plan_->sampling;
  if (sampling.catalog) catalog_ = sampling.catalog->View(constants_.shared().For(sampling.catalog));
  if (!sampling.nulls) return;
  for (const Column& column : sampling.nulls->columns)
    nulls_.push_back(constants_.shared().For(sampling.nulls)(column));
}

Program::~Program() = default;

const Operator& Program::OperatorOf(uint32_t node) const { return operators_[node]; }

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
