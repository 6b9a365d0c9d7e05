#pragma once

#include <cstdint>
#include <deque>
#include <span>

#include "formats/parquet/leaf_reader.h"
#include "formats/parquet/projection.h"

namespace serrate::parquet {

/// Turns the levels and values of leaves into Arrow arrays, which borrow its memory and the leaves' until it is
/// cleared.
class ArrayBuilder {
 public:
  void Clear() { used_buffers_ = 0; }
  /// Moves the values apart, so that each null has a slot too. Call it once for each leaf, before any Build.
  void MakeRoomForNulls(const SchemaNode& node, LeafRows& leaf);
  ArrowArray Build(const Projection::Field& field, std::span<LeafRows> leaves, uint32_t most_bytes);

 private:
  GrowingBuffer& NewBuffer();
  /// For each slot of the node, 1 where it is not null.
  std::span<const uint8_t> SlotsOf(NodeLevels node, const LeafRows& leaf);
  std::span<const uint8_t> BitmapOf(std::span<const uint8_t> flags);
  ArrowArray StartArray(const Projection::Field& field, const LeafRows& leaf);
  void AddValues(const SchemaNode& node, LeafRows& leaf, ArrowArray& array, uint32_t most_bytes);
  ArrowArray AsFixedSizeLists(ArrowArray lists);

  std::deque<GrowingBuffer> buffers_;
  size_t used_buffers_ = 0;
  GrowingBuffer slots_;
};

}  // namespace serrate::parquet
