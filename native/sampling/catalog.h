#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/chunk.h"
#include "core/constant_uploader.h"
#include "sampling/item_weights.h"
#include "sampling/user_items.h"

namespace serrate {

/// What kernels read of a catalog.
struct CatalogView {
  std::vector<Column> columns;
  WeightsView weights;
  const uint32_t* parents = nullptr;
  const uint32_t* hard_starts = nullptr;
  const uint32_t* hard_items = nullptr;
  const uint32_t* positive_starts = nullptr;
  const uint32_t* positive_items = nullptr;
};

/// A sampler's tables, encoded once and in host memory. It never changes once made.
struct Catalog {
  /// A column for each item feature, with a row for each item and then one that encodes null where it is masked.
  std::shared_ptr<const EncodedChunk> rows;
  /// For each column, the fewest leaves that an item has.
  std::vector<uint32_t> fewest_leaves;
  ItemWeights weights;

  /// As in ItemIndex, and how many nodes of each level weigh more than 0.
  std::vector<uint32_t> parents;
  std::vector<uint32_t> level_starts;
  std::vector<uint32_t> drawable_nodes;

  UserItems positives;
  UserItems hard;

  CatalogView View(const ConstantUploader& upload) const {
    CatalogView view{{},
                     weights.View(upload),
                     upload(parents.data(), parents.size()),
                     upload(hard.starts.data(), hard.starts.size()),
                     upload(hard.items.data(), hard.items.size()),
                     upload(positives.starts.data(), positives.starts.size()),
                     upload(positives.items.data(), positives.items.size())};
    for (const Column& column : rows->columns) view.columns.push_back(upload(column));
    return view;
  }
};

}  // namespace serrate
