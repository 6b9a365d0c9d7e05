#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/column.h"
#include "ops/labels.h"
#include "ops/numbers.h"
#include "ops/vocabulary.h"

namespace serrate {

/// Where an output goes in a batch.
enum class Role : uint8_t { kDense, kSparse, kLabel, kKept };

/// How its leaves are encoded.
enum class Method : uint8_t {
  kNumber,
  kBuckets,
  kLookup,
  kCheckKeys,  // A vocabulary that is still being fitted: keys are checked, and no id is made.
  kHash,
  kIdentity,
  kLabel,
  kText,  // Cells of a text file, passed through.
};

/// One feature, label, sample weight or kept column, with every default and fitted number resolved.
struct OutputPlan {
  std::string name;
  Role role = Role::kDense;
  Method method = Method::kNumber;
  LeafType type = LeafType::kFloat32;
  /// Indices of input columns: several for a cross, none for a constant.
  std::vector<uint32_t> inputs;

  bool is_sequence = false;
  std::string step_delimiter;
  uint32_t max_steps = UINT32_MAX;
  bool keeps_first_steps = false;
  std::string separator;
  uint32_t width = 1;
  bool is_weighted = false;

  /// The spec has a `fill`, so an empty row gets a value, or with `refuses_missing` is a fault.
  bool has_fill = false;
  bool refuses_missing = false;
  std::vector<double> fill_numbers;
  std::string fill_key;

  Scaling scaling;
  /// Bucket boundaries, or what a derived label compares with.
  std::vector<double> numbers;
  std::vector<std::string> keys;
  LabelMethod label_method = LabelMethod::kInteger;

  bool has_integer_keys = false;
  std::shared_ptr<const Vocabulary> vocabulary;
  uint32_t unknown_ids = 0;
  int32_t first_unknown_id = 0;
  /// Hash buckets, or the size of an identity's table.
  uint64_t id_count = 0;
  bool uses_farmhash = false;

  bool ReadsNumbers() const { return method == Method::kNumber || method == Method::kBuckets; }
};

/// A spec as plain data.
struct Plan {
  std::vector<OutputPlan> outputs;
};

}  // namespace serrate
