#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "pipeline/engine.h"
#include "sampling/catalog.h"
#include "table/item_index.h"

namespace serrate {

/// One row in which every input is null. Where that is a bad row, it has harmless values.
EncodedRows EncodeNulls(const Engine& engine);

/// Encodes an indexed table on the CPU. `null_row` has the same outputs, for masked items. `weights` is as ItemWeights
/// takes it.
std::shared_ptr<Catalog> BuildCatalog(const Engine& engine, const EncodedChunk& null_row, const TableColumns& source,
                                      const ItemIndex& index, std::span<const double> weights, uint32_t threads);

}  // namespace serrate
