#pragma once

#include <cstdint>
#include <span>

#include "core/arena.h"
#include "core/chunk.h"

namespace serrate {

/// Reads a format that has a row a line and no cells, from the blocks that the text readers cut. Safe from many
/// threads.
class LineParser {
 public:
  virtual ~LineParser() = default;

  /// Gives the chunk its rows, columns and lines, which borrow the text and the arena. The text is whole lines, with
  /// TextBuffer's padding. With `packs_text`, each column's text lies end to end, as a GPU takes it.
  virtual void Parse(std::span<const uint8_t> text, bool packs_text, Arena& arena, Chunk& chunk) const = 0;
};

}  // namespace serrate
