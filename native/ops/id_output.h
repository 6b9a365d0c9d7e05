#pragma once

#include <cstdint>

#include "ops/faults.h"
#include "ops/value.h"

namespace serrate {

/// Stands for a missing value until DropMissing takes it out. Real ids are never negative.
constexpr int32_t kNoId = -1;

/// Where a kernel puts one integer for each leaf.
struct IdOutput {
  void* ids = nullptr;
  bool is_int64 = false;
  /// Set to 1 when kNoId is written. With no flag, a missing value is a fault.
  uint8_t* has_missing = nullptr;
  Faults faults;

  SERRATE_HOST_DEVICE void Put(uint32_t leaf, int64_t id) const {
    if (is_int64) {
      static_cast<int64_t*>(ids)[leaf] = id;
    } else {
      static_cast<int32_t*>(ids)[leaf] = static_cast<int32_t>(id);
    }
  }

  SERRATE_HOST_DEVICE void Settle(const Leaves& leaves, uint32_t leaf, Outcome outcome, int64_t id) const {
    Put(leaf, outcome == Outcome::kOk ? id : kNoId);
    if (outcome == Outcome::kMissing && has_missing != nullptr) {
      *has_missing = 1;
    } else if (outcome != Outcome::kOk) {
      faults.Raise(leaf, outcome, ValueAt(leaves, leaf));
    }
  }
};

}  // namespace serrate
