#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "core/executor.h"

namespace serrate {

struct ItemRange {
  uint32_t begin = 0;
  uint32_t end = 0;

  SERRATE_HOST_DEVICE uint32_t size() const { return end - begin; }
};

struct Picks;

/// Some rows of an encoded column. A level that the column lacks counts as lists of one, so pieces of any depth mix.
struct Piece {
  const Column* column = nullptr;
  ItemRange rows;
  /// What the rows hold at the next level, and at the last. MeasurePieces finds them.
  ItemRange steps;
  ItemRange items;
  /// Where set, the column is only their shape, and its numbers are still to be gathered.
  const Picks* picks = nullptr;
};

/// For each output, its pieces in order.
using Pieces = std::vector<std::vector<Piece>>;

/// All of a column, measured.
inline Piece WholePiece(const Column& column, const Picks* picks = nullptr) {
  const uint32_t items = column.leaves.count / column.width;
  return {&column, {0, column.rows}, {0, column.depth == 2 ? column.levels[1].count : items}, {0, items}, picks};
}

struct MeasureKernel {
  struct Input {
    Level outer;
    Level inner;
    ItemRange rows;
  };
  struct Result {
    ItemRange steps;
    ItemRange items;
  };
  const Input* inputs;
  Result* results;

  SERRATE_HOST_DEVICE void operator()(uint32_t at) const {
    const Input& input = inputs[at];
    const ItemRange steps{input.outer.At(input.rows.begin), input.outer.At(input.rows.end)};
    results[at] = {steps, {input.inner.At(steps.begin), input.inner.At(steps.end)}};
  }
};

/// Fills in `steps` and `items`, in a step.
template <Executor E>
void MeasurePieces(E& executor, Pieces& pieces) {
  std::vector<MeasureKernel::Input> inputs;
  std::vector<Piece*> asked;
  for (std::vector<Piece>& own : pieces) {
    for (Piece& piece : own) {
      piece.steps = piece.items = piece.rows;
      if (piece.column->depth == 0) continue;
      inputs.push_back({piece.column->levels[0], piece.column->levels[1], piece.rows});
      asked.push_back(&piece);
    }
  }
  if (inputs.empty()) return;
  const auto count = static_cast<uint32_t>(inputs.size());
  const MeasureKernel kernel{Place(executor, inputs.data(), count), Scratch<MeasureKernel::Result>(executor, count)};
  executor.ForEach(count, kernel);
  executor.Fetch(kernel.results, count, [asked = std::move(asked)](const MeasureKernel::Result* results) {
    for (size_t at = 0; at < asked.size(); ++at) {
      asked[at]->steps = results[at].steps;
      asked[at]->items = results[at].items;
    }
  });
}

/// Where each of some lists ends, counted from `base` at the first. The lists are those of `outer`, measured in the
/// items of `inner`.
struct RebaseKernel {
  Level outer;
  Level inner;
  uint32_t first_list;
  uint32_t base;
  uint32_t* ends;

  SERRATE_HOST_DEVICE void operator()(uint32_t at) const {
    ends[at] = base + inner.At(outer.At(first_list + at + 1)) - inner.At(outer.At(first_list));
  }
};

/// The length of each of some lists of `outer`, in the items of `inner`.
struct LengthsKernel {
  Level outer;
  Level inner;
  uint32_t first_list;
  uint32_t* lengths;

  SERRATE_HOST_DEVICE void operator()(uint32_t at) const {
    lengths[at] = inner.At(outer.At(first_list + at + 1)) - inner.At(outer.At(first_list + at));
  }
};

/// Copies the numbers of a piece, and returns the place after them.
template <Executor E>
uint8_t* CopyItems(E& executor, uint8_t* to, const Leaves& leaves, ItemRange items, uint32_t width) {
  const size_t item_bytes = size_t{width} * SizeOf(leaves.type);
  executor.Copy(to, leaves.data + items.begin * item_bytes, items.size() * item_bytes);
  return to + items.size() * item_bytes;
}

}  // namespace serrate
