#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "graph/plan.h"
#include "ops/constants.h"
#include "sampling/catalog.h"

namespace serrate {

struct Operator;

/// A plan compiled for one backend. It never changes once made.
class Program {
 public:
  /// What a node's place in the graph implies.
  struct Links {
    /// The nodes that read its result, ascending and once for each input.
    std::vector<uint32_t> readers;
    /// How many of its inputs are nodes' results, and whether any of those is complete only after a Flush.
    uint32_t node_inputs = 0;
    bool needs_flush = false;
    /// No result so far that lies in scratch memory is read after it.
    bool frees_scratch = false;
  };

  Program(std::shared_ptr<const Plan> plan, Constants::Loader loader);
  ~Program();

  const Plan& plan() const { return *plan_; }
  /// Its constants are in the backend's memory.
  const Operator& OperatorOf(uint32_t node) const;
  const std::vector<Links>& links() const { return links_; }
  /// For each value, the column that it comes from: one of the source's, or the value of a joined one.
  const std::vector<uint32_t>& origins() const { return origins_; }
  /// Where an error's input is a joined column, names that in its message, and makes its input the key's column.
  void NameJoinedColumn(Error& error) const;

  /// Empty where the plan has none.
  const CatalogView& catalog() const { return catalog_; }
  const std::vector<Column>& nulls() const { return nulls_; }

  /// No two programs of a process have the same.
  uint64_t serial() const { return serial_; }

 private:
  void LinkNodes();

  std::shared_ptr<const Plan> plan_;
  Constants constants_;
  std::vector<Operator> operators_;
  std::vector<Links> links_;
  std::vector<uint32_t> origins_;
  CatalogView catalog_;
  std::vector<Column> nulls_;
  uint64_t serial_;
};

}  // namespace serrate
