#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "core/arena.h"
#include "graph/plan.h"
#include "ops/key.h"
#include "ops/lookup.h"
#include "ops/shape.h"
#include "sampling/catalog.h"

namespace serrate {

/// The rules of one output, pointing into the memory of the backend that runs them.
struct Operator {
  const OutputPlan* plan = nullptr;
  ShapeRule shape;
  NumberRule number;
  KeyRule key;
  Lookup lookup;
  const double* numbers = nullptr;
  const Bytes* keys = nullptr;
  /// The weight of a filled id.
  const double* unit_weight = nullptr;
  const uint8_t* relations = nullptr;
};

/// The rule for an operator's shaped leaves. A cross has applied the operator's own to its parts already.
inline KeyRule FinalKeyRule(const Operator& op) { return op.plan->inputs.size() > 1 ? KeyRule{} : op.key; }

/// A plan compiled for one backend. It never changes once made.
class Program {
 public:
  struct Loader {
    std::shared_ptr<Memory> memory;
    std::function<void(void* to, const void* host, size_t size_bytes)> upload;
    ConstantUploader uploader;
  };

  Program(std::shared_ptr<const Plan> plan, const Loader& loader);

  const Plan& plan() const { return *plan_; }
  const std::vector<Operator>& operators() const { return operators_; }
  /// Empty where the plan has none.
  const CatalogView& catalog() const { return catalog_; }
  const std::vector<Column>& nulls() const { return nulls_; }
  /// No two programs of a process have the same.
  uint64_t serial() const { return serial_; }

 private:
  std::shared_ptr<const Plan> plan_;
  Arena constants_;
  std::vector<Operator> operators_;
  CatalogView catalog_;
  std::vector<Column> nulls_;
  uint64_t serial_;
};

}  // namespace serrate
