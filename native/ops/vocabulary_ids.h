#pragma once

#include <cstdint>
#include <string>

#include "ops/hash_ids.h"
#include "ops/ids.h"
#include "ops/vocabulary.h"

namespace serrate {

using LookupKernel = KeyKernel<Lookup>;

struct LookupOp : IdsOperator {
  static constexpr std::string_view kName = "lookup";
  using DeferredKernels = KernelList<LookupKernel>;

  LookupOp(const Params& params, Constants& constants)
      : IdsOperator(params, constants),
        keys(ReadKeyRule(params["keys"], constants)),
        if_unknown(params.Text("ifUnknown")) {
    const std::shared_ptr<const Vocabulary>& vocabulary = params["vocabulary"].vocabulary;
    lookup = {vocabulary->View(constants.shared().For(vocabulary)), params.Uint32("unknownIds"),
              static_cast<int32_t>(params.Uint32("firstUnknownId"))};
  }

  template <Executor E>
  void Run(const NodeRun<E>& run) const {
    Defer(run, LookupKernel{run.Input(0).leaves, keys, lookup, Allocate(run)});
  }

  std::string Describe(const Fault& fault, const std::string& name) const {
    if (fault.outcome != Outcome::kUnknownKey) return IdsOperator::Describe(fault, name);
    if (!if_unknown.empty()) return Show(fault.value) + " " + if_unknown;
    return Show(fault.value) + " is not in the vocabulary of " + Quoted(name) +
           R"(, and "unknown" is "error". Add the key, or set "unknown" to "reserved".)";
  }

  KeyRule keys;
  Lookup lookup;
  /// Where not empty, it follows an unknown key in place of the usual advice.
  std::string if_unknown;
};

/// Takes the place of a lookup while its vocabulary is being fitted. It refuses the same rows, and its ids mean
/// nothing.
struct CheckKeysOp : IdsOperator {
  static constexpr std::string_view kName = "checkKeys";
  using DeferredKernels = HashOp::DeferredKernels;

  CheckKeysOp(const Params& params, Constants& constants)
      : IdsOperator(params, constants), keys(ReadKeyRule(params["keys"], constants)) {}

  template <Executor E>
  void Run(const NodeRun<E>& run) const {
    const Leaves& leaves = run.Input(0).leaves;
    const IdOutput output = Allocate(run);
    const bool is_real = leaves.type >= LeafType::kFloat16 && leaves.type <= LeafType::kFloat64;
    const bool is_parsed = leaves.type == LeafType::kText && keys.type == KeyType::kInteger;
    const bool may_be_missing = output.has_missing != nullptr || keys.has_fill;
    if (is_real || is_parsed || !may_be_missing) Defer(run, KeyKernel<HashBuckets>{leaves, keys, {}, output});
  }

  KeyRule keys;
};

}  // namespace serrate
