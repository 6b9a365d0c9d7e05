#pragma once

#include <cstdint>

#include "ops/key.h"
#include "ops/numbers.h"

namespace serrate {

enum class LabelMethod : uint8_t { kInteger, kConstant, kAtLeast, kPositiveNumbers, kPositiveKeys };

/// Rows to labels, except plain float32 ones, which are numbers like any other.
struct LabelKernel {
  Leaves leaves;
  LabelMethod method;
  /// The constant, the threshold, or the positive numbers.
  const double* numbers;
  uint32_t number_count;
  const Bytes* keys;
  uint32_t key_count;
  LeafType type;
  void* labels;
  Faults faults;

  SERRATE_HOST_DEVICE void operator()(uint32_t row) const {
    if (method == LabelMethod::kConstant) return Put(row, numbers[0]);
    int64_t label = 0;
    const Outcome outcome = method == LabelMethod::kInteger        ? ReadWhole(row, label)
                            : method == LabelMethod::kPositiveKeys ? MatchKeys(row, label)
                                                                   : MatchNumbers(row, label);
    Put(row, label);
    if (outcome != Outcome::kOk) faults.Raise(row, outcome, ValueAt(leaves, row));
  }

  template <class T>
  SERRATE_HOST_DEVICE void Put(uint32_t row, T label) const {
    if (type == LeafType::kFloat32) static_cast<float*>(labels)[row] = static_cast<float>(label);
    if (type == LeafType::kInt32) static_cast<int32_t*>(labels)[row] = static_cast<int32_t>(label);
    if (type == LeafType::kInt64) static_cast<int64_t*>(labels)[row] = static_cast<int64_t>(label);
  }

  SERRATE_HOST_DEVICE Outcome ReadWhole(uint32_t row, int64_t& label) const {
    const Value value = ValueAt(leaves, row);
    if (value.kind == Value::kText && value.text.size == 1 && parsing::IsDigit(value.text.data[0])) {
      label = value.text.data[0] - '0';
      return Outcome::kOk;
    }
    Integer integer;
    const Outcome outcome = ReadInteger(value, leaves.decimal, integer);
    if (outcome != Outcome::kOk) return outcome;
    const uint64_t largest = type == LeafType::kInt32 ? INT32_MAX : INT64_MAX;
    if (integer.magnitude > largest + (integer.negative ? 1 : 0)) return Outcome::kOutOfRange;
    label = static_cast<int64_t>(integer.negative ? 0 - integer.magnitude : integer.magnitude);
    return Outcome::kOk;
  }

  SERRATE_HOST_DEVICE Outcome MatchKeys(uint32_t row, int64_t& label) const {
    KeyBuffer buffer;
    Bytes key;
    const Outcome outcome = KeyRule{.type = KeyType::kAuto}.Read(leaves, row, buffer, key);
    for (uint32_t i = 0; i < key_count && outcome == Outcome::kOk; ++i) {
      if (key == keys[i]) label = 1;
    }
    return outcome;
  }

  SERRATE_HOST_DEVICE Outcome MatchNumbers(uint32_t row, int64_t& label) const {
    double number = 0;
    const Outcome outcome = ReadNumber(ValueAt(leaves, row), leaves.decimal, number);
    number = ComparedAs(number);
    for (uint32_t i = 0; i < number_count; ++i) {
      if (method == LabelMethod::kAtLeast ? number >= ComparedAs(numbers[i]) : number == ComparedAs(numbers[i])) {
        label = 1;
      }
    }
    return outcome;
  }
};

}  // namespace serrate
