#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace serrate {

// A row mask has a byte for each of the first rows of a run: 1 keeps the row, and 0 leaves it out. Every row beyond
// its end is kept. A resumed loader uses them for the shuffle window that it stopped in.

/// A mask over `rows` rows that keeps only those listed. Throws for one that is out of range.
std::vector<uint8_t> MaskOf(std::span<const uint32_t> kept, size_t rows);

/// For each of these distinct rows, how many of them are lower.
std::vector<uint32_t> RenumberKept(std::span<const uint32_t> kept, size_t rows);

/// How many rows it takes to hold the first `kept` that the mask keeps.
uint64_t SpanOfKept(std::span<const uint8_t> mask, uint64_t kept);

/// The mask that applies `first`, and then `second` to the rows that are left.
std::vector<uint8_t> CombineMasks(std::span<const uint8_t> first, std::span<const uint8_t> second);

}  // namespace serrate
