#include "graph/program.h"

#include <atomic>
#include <string>
#include <utility>

namespace serrate {
namespace {

struct Constants {
  Arena& arena;
  const Program::Loader& loader;

  template <class T>
  const T* Array(const T* host, size_t count) {
    if (count == 0) return nullptr;
    T* copy = arena.Allocate<T>(count);
    loader.upload(copy, host, count * sizeof(T));
    return copy;
  }

  Bytes Text(const std::string& text) {
    const Bytes host = BytesOf(text);
    return {Array(host.data, host.size), host.size};
  }
};

ShapeRule ShapeRuleOf(const OutputPlan& plan, Constants& constants) {
  const uint32_t filled = plan.has_fill ? 1 : 0;
  const bool is_dense = plan.role == Role::kDense;
  return {.is_sequence = plan.is_sequence,
          .step_delimiter = constants.Text(plan.step_delimiter),
          .steps = {.max_length = plan.max_steps, .keeps_first = plan.keeps_first_steps, .padding = filled},
          .separator = constants.Text(plan.separator),
          .values = {.padding = is_dense ? plan.width : filled, .is_fixed_width = is_dense},
          .is_numeric = plan.ReadsNumbers(),
          .is_weighted = plan.is_weighted,
          .brackets = plan.brackets};
}

Operator OperatorOf(const OutputPlan& plan, Constants& constants) {
  constexpr double kUnitWeight = 1;
  std::vector<Bytes> keys;
  keys.reserve(plan.keys.size());
  for (const std::string& key : plan.keys) keys.push_back(constants.Text(key));
  return {.plan = &plan,
          .shape = ShapeRuleOf(plan, constants),
          .number = {constants.Array(plan.fill_numbers.data(), plan.fill_numbers.size()),
                     static_cast<uint32_t>(plan.fill_numbers.size()), plan.scaling},
          .key = {plan.key_type, plan.has_fill, constants.Text(plan.fill_key)},
          .lookup = {plan.vocabulary ? plan.vocabulary->View(constants.loader.uploader.For(plan.vocabulary))
                                     : VocabularyView{},
                     plan.unknown_ids, plan.first_unknown_id},
          .numbers = constants.Array(plan.numbers.data(), plan.numbers.size()),
          .keys = constants.Array(keys.data(), keys.size()),
          .unit_weight = constants.Array(&kUnitWeight, plan.is_weighted ? 1 : 0),
          .relations = constants.Array(plan.relations.data(), plan.relations.size())};
}

}  // namespace

Program::Program(std::shared_ptr<const Plan> plan, const Loader& loader)
    : plan_(std::move(plan)), constants_(loader.memory) {
  static std::atomic<uint64_t> programs_made = 0;
  serial_ = ++programs_made;
  Constants constants{constants_, loader};
  for (const OutputPlan& output : plan_->outputs) operators_.push_back(OperatorOf(output, constants));
  const Sampling& sampling = plan_->sampling;
  if (sampling.catalog) catalog_ = sampling.catalog->View(loader.uploader.For(sampling.catalog));
  if (!sampling.nulls) return;
  for (const Column& column : sampling.nulls->columns) nulls_.push_back(loader.uploader.For(sampling.nulls)(column));
}

}  // namespace serrate
