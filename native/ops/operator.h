#pragma once

#include <concepts>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

#include "core/executor.h"
#include "ops/constants.h"
#include "ops/faults.h"
#include "ops/params.h"
#include "ops/show.h"
#include "ops/statistics.h"

namespace serrate {

class DictionaryIds;

/// What an operator is given for one chunk. Whatever it refers to lasts until the executor settles.
template <Executor E>
struct NodeRun {
  E& executor;
  /// The result. It starts as the first input, or as nulls where there is none, and may be changed in steps.
  Column& column;
  /// Indices into the next two.
  std::span<const uint32_t> inputs;
  const Column* values;
  /// For each value, the source's column that it comes from, which its errors name.
  const uint32_t* origins;
  /// Lasts as long as the encoded chunk.
  Arena& arena;
  /// Reports rows.
  Faults faults;
  /// To be set where the result holds kNoId.
  uint8_t* has_missing;
  /// Null on a GPU.
  DictionaryIds* dictionaries;
  /// Of the feature or label.
  const std::string& name;
  /// Whether only a fit reads the result.
  bool is_only_tallied = false;

  const Column& Input(size_t at) const { return values[inputs[at]]; }
  Faults LeafFaults() const { return faults.Below(column, column.depth); }
};

/// A GPU's driver compiles each kernel of a list, and is told by its place which to run.
template <class... Kernels>
struct KernelList {
  template <class Kernel>
  static constexpr size_t KindOf() {
    static_assert(std::is_trivially_copyable_v<Kernel>);
    static_assert((std::is_same_v<Kernel, Kernels> || ...), "Add the kernel to its operator's list, or to kernels.h.");
    size_t kind = 0;
    (void)((!std::is_same_v<Kernel, Kernels> && ++kind) && ...);
    return kind;
  }
};

/// The base of an operator whose result borrows its input and scratch memory.
struct ShapingOperator {
  /// Whether its result is all in NodeRun::arena, and whether that is complete only after a Flush.
  static constexpr bool kOwnsResult = false;
  static constexpr bool kDefers = false;
  /// The kernels of its own file that it gives to ForEach, and to Defer.
  using SingleKernels = KernelList<>;
  using DeferredKernels = KernelList<>;

  static std::string Describe(const Fault& fault, const std::string& /*name*/) { return DescribeValue(fault); }
};

/// The base of an operator whose result can go into a batch.
struct EncodingOperator : ShapingOperator {
  static constexpr bool kOwnsResult = true;
  static constexpr bool kDefers = true;

  /// These two are for one with parameters of its own that a fit must find.
  static void AddNeeds(StatisticsNeeds& /*needs*/) {}
  static void Fit(const Distribution& /*distribution*/, Statistics& /*fitted*/) {}
};

/// An operator is constructed once for each backend, and then runs on many threads at once. It also has a
/// `template <Executor E> void Run(const NodeRun<E>&) const`.
template <class T>
concept IsOperator = std::derived_from<T, ShapingOperator> && std::constructible_from<T, const Params&, Constants&> &&
                     requires(const T op, Fault fault, std::string name) {
                       /// The `op` of its parameters.
                       { T::kName } -> std::convertible_to<std::string_view>;
                       /// The cause and cure of a fault that it raised for the feature of that name.
                       { op.Describe(fault, name) } -> std::same_as<std::string>;
                     };

/// Makes a node's column an encoded one with the outer `depth` levels that it has, and returns where its numbers go.
template <Executor E>
void* AllocateEncoded(const NodeRun<E>& run, LeafType type, uint32_t depth, uint32_t width = 1) {
  Column encoded{.rows = run.column.rows, .depth = depth, .width = width};
  for (uint32_t at = 0; at < depth; ++at) {
    const Level& level = run.column.levels[at];
    auto* offsets = run.arena.template Allocate<uint32_t>(level.count + 1);
    run.executor.Copy(offsets, level.offsets, (size_t{level.count} + 1) * sizeof(uint32_t));
    encoded.levels[at] = {.offsets = offsets, .count = level.count};
  }
  const uint32_t count = run.column.leaves.count;
  void* numbers = run.arena.template Allocate<uint8_t>(size_t{count} * SizeOf(type));
  encoded.leaves = NumberLeaves(type, numbers, count);
  run.column = encoded;
  return numbers;
}

/// "float32", "int32", "int64" or "bytes".
inline LeafType LeafTypeNamed(std::string_view name) {
  if (name == "float32") return LeafType::kFloat32;
  return name == "int32" ? LeafType::kInt32 : name == "int64" ? LeafType::kInt64 : LeafType::kUint8;
}

}  // namespace serrate
