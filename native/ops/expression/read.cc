#include "ops/expression/read.h"

namespace serrate {
namespace {

template <class ScalarOf>
void ReadEntries(const ReadKernel& kernel, uint32_t count, const ScalarOf& scalar_of) {
  const Leaves leaves = kernel.leaves;
  const Scalar origin{.detail = static_cast<uint8_t>(leaves.decimal), .input = kernel.input};
  Scalar* const results = kernel.results;
  for (uint32_t leaf = 0; leaf < count; ++leaf) {
    const uint32_t entry = leaves.EntryOf(leaf);
    results[leaf] = entry == kNoIndex ? Scalar{} : scalar_of(origin, leaves, entry);
  }
}

template <class T>
void ReadNumbers(const ReadKernel& kernel, uint32_t count) {
  ReadEntries(kernel, count, [](const Scalar& origin, const Leaves& leaves, uint32_t entry) {
    const T value = leaves.As<T>()[entry];
    if constexpr (std::is_integral_v<T>) {
      return origin.WithInteger(value);
    } else {
      return IsNan(value) ? Scalar{} : origin.WithNumber(value);
    }
  });
}

}  // namespace

void ReadKernel::RunOnHost(uint32_t count) const {
  if (leaves.type == LeafType::kInt32) return ReadNumbers<int32_t>(*this, count);
  if (leaves.type == LeafType::kInt64) return ReadNumbers<int64_t>(*this, count);
  if (leaves.type == LeafType::kFloat32) return ReadNumbers<float>(*this, count);
  if (leaves.type == LeafType::kFloat64) return ReadNumbers<double>(*this, count);
  if (leaves.type == LeafType::kText && reading == Reading::kNumber) {
    return ReadEntries(*this, count, [](const Scalar& origin, const Leaves& own, uint32_t entry) {
      return ToNumber(origin.WithText({own.data + own.begins[entry], own.ends[entry] - own.begins[entry]}));
    });
  }
  for (uint32_t leaf = 0; leaf < count; ++leaf) (*this)(leaf);
}

}  // namespace serrate
