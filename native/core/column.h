#pragma once

#include <array>
#include <cstdint>

#include "core/bytes.h"

namespace serrate {

enum class LeafType : uint8_t {
  kNull,
  kInt8,
  kUint8,
  kInt16,
  kUint16,
  kInt32,
  kUint32,
  kInt64,
  kUint64,
  kFloat16,
  kFloat32,
  kFloat64,
  kText,
  kScalar,  // Only between the operators of an expression.
};

/// Bytes a number takes; 0 for null and text.
constexpr uint32_t SizeOf(LeafType type) {
  constexpr std::array<uint8_t, 14> kSizes = {0, 1, 1, 2, 2, 4, 4, 8, 8, 2, 4, 8, 0, 16};
  return kSizes[static_cast<size_t>(type)];
}

/// Which character marks the fraction when text is read as a number.
enum class DecimalMark : uint8_t {
  kPointAssumed,  // Nothing was declared, and a comma that may mark a fraction is refused.
  kEither,        // For a saved table, which has been checked: each number's own marks decide.
  kPoint,
  kComma,
};

/// An index that selects nothing: the item is null.
constexpr uint32_t kNoIndex = UINT32_MAX;

/// The most items at any level of a column. Batches have int32 offsets.
constexpr uint32_t kMaxItems = INT32_MAX;

/// An Arrow validity bitmap. With no bits, everything is present.
struct Validity {
  const uint8_t* bits = nullptr;
  uint32_t first_bit = 0;

  SERRATE_HOST_DEVICE bool Has(uint32_t index) const {
    if (bits == nullptr) return true;
    const uint32_t bit = first_bit + index;
    return ((bits[bit >> 3] >> (bit & 7)) & 1) != 0;
  }
};

struct ArrowDictionary;

/// The values at the bottom of a column: numbers, or spans of `data`. Empty text and null mean the same.
struct Leaves {
  LeafType type = LeafType::kNull;
  DecimalMark decimal = DecimalMark::kPointAssumed;
  /// Whether so many leaves share the dictionary that work done once an entry is worth keeping.
  bool repays_dictionary = false;
  uint32_t count = 0;
  /// Where set, leaf i is entry indices[i]: a dictionary, or a selection. Otherwise leaf i is entry i.
  const uint32_t* indices = nullptr;
  /// Where set, the entries are that dictionary's. It is on the host.
  ArrowDictionary* dictionary = nullptr;

  uint32_t entry_count = 0;
  Validity validity;
  const uint8_t* data = nullptr;
  const uint32_t* begins = nullptr;
  const uint32_t* ends = nullptr;
  /// For text, the part of `data` that may be read. It covers every span.
  uint32_t first_byte = 0;
  uint32_t end_byte = 0;

  /// The entry behind a leaf, or kNoIndex for a null.
  SERRATE_HOST_DEVICE uint32_t EntryOf(uint32_t leaf) const {
    const uint32_t entry = indices == nullptr ? leaf : indices[leaf];
    return entry != kNoIndex && type != LeafType::kNull && validity.Has(entry) ? entry : kNoIndex;
  }

  SERRATE_HOST_DEVICE Bytes TextAt(uint32_t leaf) const {
    const uint32_t entry = EntryOf(leaf);
    return entry == kNoIndex ? Bytes{} : Bytes{data + begins[entry], ends[entry] - begins[entry]};
  }

  template <class T>
  SERRATE_HOST_DEVICE const T* As() const {
    return reinterpret_cast<const T*>(data);
  }
};

inline Leaves NumberLeaves(LeafType type, const void* data, uint32_t count) {
  return {.type = type, .count = count, .entry_count = count, .data = static_cast<const uint8_t*>(data)};
}

/// One level of nesting: list i holds the items [At(i), At(i + 1)) of the level below, and At(0) is 0.
struct Level {
  /// With no offsets, each list holds one item.
  const uint32_t* offsets = nullptr;
  uint32_t count = 0;
  Validity validity;

  SERRATE_HOST_DEVICE uint32_t At(uint32_t list) const { return offsets == nullptr ? list : offsets[list]; }
};

/// The one shape that data has from reader to batch. It borrows all its memory, which may be a device's.
/// Encoded columns are plain: they have no nulls, indices or text.
struct Column {
  uint32_t rows = 0;
  /// How many of `levels` are in use, outermost first.
  uint32_t depth = 0;
  std::array<Level, 2> levels;
  /// Leaves for each item of the innermost level, in an encoded dense column.
  uint32_t width = 1;
  Leaves leaves;
  /// Its lists were read from brackets, so no separator cuts their items.
  bool is_bracketed = false;
  /// One for each leaf, where `weighted`: a map's values, or the weights of ids.
  bool weighted = false;
  Leaves weights;
};

}  // namespace serrate
