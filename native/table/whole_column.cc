#include "table/whole_column.h"

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "core/page_array.h"
#include "ops/leaf_groups.h"
#include "table/key_column.h"
#include "table/table_cells.h"

namespace serrate {
namespace {

bool IsText(const Array& array) { return array.leaf_type() == LeafType::kText; }
bool IsReal(const Array& array) { return array.leaf_type() >= LeafType::kFloat16 && !IsText(array); }

/// Such an array fits any type. Text cannot show what else a block of missing values would have held.
bool HasNoValues(const Array& array) {
  return array.format == "n" || array.length == 0 || (IsText(array) && array.offsets.back() == 0);
}

std::string CommonFormat(const Array& a, const Array& b) {
  if (a.format == b.format) return a.format;
  if (a.format == "z" || b.format == "z") return "z";
  if (IsText(a) || IsText(b) || a.format == "L" || b.format == "L") return "u";
  return IsReal(a) || IsReal(b) ? "g" : "l";
}

/// Changes a type to one that holds the array too. Returns false where their nesting differs.
bool Widen(Array& type, const Array& array) {
  if (HasNoValues(array)) return true;
  if (type.format == "n") type = {.format = array.format, .children = std::vector(array.children.size(), Array{"n"})};
  if (type.children.size() != array.children.size()) return false;
  if (type.children.empty()) type.format = CommonFormat(type, array);
  return std::ranges::equal(type.children, array.children, Widen);
}

/// Rows are read at random, so a large array is on huge pages.
template <class T>
void Reserve(std::vector<T>& items, size_t count) {
  items.reserve(count);
  PreferHugePages(items.data(), count * sizeof(T));
}

/// Part of an array that is being put together.
struct Piece {
  const Array* array;
  const TableBlock* block;
};

class Concatenation {
 public:
  explicit Concatenation(uint32_t column) : column_(column) {}

  void Fill(Array& whole, const std::vector<Piece>& pieces) const {
    uint64_t length = 0;
    uint64_t text_bytes = 0;
    for (const auto& [array, block] : pieces) {
      CheckSize(length += array->length, *block);
      text_bytes += IsText(*array) ? array->data.size() : 0;
    }
    if (IsText(whole) || !whole.children.empty()) {
      Reserve(whole.offsets, length + 1);
      whole.offsets.push_back(0);
    }
    Reserve(whole.data, IsText(whole) ? text_bytes : length * SizeOf(whole.leaf_type()));
    for (const Piece& piece : pieces) {
      AppendValidity(whole, *piece.array, length);
      AppendValues(whole, piece);
      whole.length += piece.array->length;
    }
    if (IsText(whole)) whole.data.resize(whole.data.size() + kTextPaddingBytes);
    for (size_t child = 0; child < whole.children.size(); ++child) {
      std::vector<Piece> below;
      for (const auto& [array, block] : pieces) {
        if (!HasNoValues(*array)) below.push_back({&array->children[child], block});
      }
      Fill(whole.children[child], below);
    }
  }

 private:
  uint32_t CheckSize(uint64_t count, const TableBlock& block) const {
    if (count <= kMaxItems - kTextPaddingBytes) return static_cast<uint32_t>(count);
    Error error(ErrorCode::kLimit,
                "a joined column holds under 2 GiB of text, and under 2^31 values. Use a smaller table.");
    error.row = block.start;
    error.input = column_;
    throw std::move(error);
  }

  /// Text needs none, as a null is empty.
  static void AppendValidity(Array& whole, const Array& array, uint64_t final_length) {
    const bool is_null = HasNoValues(array);
    if (whole.format == "n" || IsText(whole) || array.length == 0 || (!is_null && array.validity.empty())) return;
    if (whole.validity.empty()) whole.validity.assign((final_length + 7) / 8, UINT8_MAX);
    const Validity own{array.validity.data()};
    for (uint32_t at = 0, bit = whole.length; at < array.length; ++at, ++bit) {
      whole.validity[bit / 8] &= ~(static_cast<uint32_t>(is_null || !own.Has(at)) << (bit % 8));
    }
  }

  void AppendValues(Array& whole, const Piece& piece) const {
    const Array& array = *piece.array;
    const size_t number_bytes = size_t{array.length} * SizeOf(whole.leaf_type());
    if (HasNoValues(array)) {
      if (!whole.offsets.empty()) whole.offsets.resize(whole.offsets.size() + array.length, whole.offsets.back());
      return whole.data.resize(whole.data.size() + number_bytes);
    }
    if (array.format != whole.format && !IsText(array)) return AppendConverted(whole, piece);
    const size_t size_bytes = IsText(array) ? array.offsets.back() : number_bytes;
    whole.data.insert(whole.data.end(), array.data.data(), array.data.data() + size_bytes);
    if (array.offsets.empty()) return;
    const uint32_t first = whole.offsets.back();
    CheckSize(uint64_t{first} + array.offsets.back(), *piece.block);
    const auto added = whole.offsets.insert(whole.offsets.end(), array.offsets.begin() + 1, array.offsets.end());
    std::for_each(added, whole.offsets.end(), [first](uint32_t& offset) { offset += first; });
  }

  /// Numbers, to text or to 8 bytes each.
  void AppendConverted(Array& whole, const Piece& piece) const {
    const Leaves leaves = piece.array->View(DecimalMark::kPoint).leaves;
    std::string buffer;
    for (uint32_t at = 0; at < leaves.count; ++at) {
      const Value value = ValueAt(leaves, at);
      double real = kNan;
      ReadNumber(value, leaves.decimal, real);
      const uint64_t magnitude = value.integer.magnitude;
      const uint64_t bits = IsReal(whole)            ? BitCast<uint64_t>(real)
                            : value.integer.negative ? 0 - magnitude
                                                     : magnitude;
      const Bytes bytes =
          IsText(whole) ? TextOfValue(value, buffer) : Bytes{reinterpret_cast<const uint8_t*>(&bits), sizeof(bits)};
      whole.data.insert(whole.data.end(), bytes.data, bytes.data + bytes.size);
      if (IsText(whole)) whole.offsets.push_back(CheckSize(whole.data.size(), *piece.block));
    }
  }

  uint32_t column_;
};

/// A missing value is NaN. None where a value is no number, or so large that an integer may have been rounded.
std::optional<Array> ParseNumbers(const Table& table, uint32_t column, InstructionSet instruction_set) {
  Array whole{.format = "g", .length = table.rows()};
  Reserve(whole.data, size_t{whole.length} * sizeof(double));
  for (const TableBlock& block : table.blocks()) {
    const Leaves leaves = block.View(column).leaves;
    for (uint32_t first = 0; first < block.rows; first += kGroupLeaves) {
      const LeafGroup group{leaves, first, std::min(kGroupLeaves, block.rows - first)};
      whole.data.resize(whole.data.size() + group.count * sizeof(double));
      double* numbers = whole.As<double>() + block.start + first;
      if (!LoadNumbers(instruction_set, group, numbers)) return std::nullopt;
      if (std::any_of(numbers, numbers + group.count, [](double one) { return Magnitude(one) >= 0x1p53; })) {
        return std::nullopt;
      }
    }
  }
  return whole;
}

}  // namespace

Array WholeColumn(const Table& table, uint32_t column, bool reads_numbers, InstructionSet instruction_set) {
  Array whole{"n"};
  std::vector<Piece> pieces;
  for (const TableBlock& block : table.blocks()) {
    pieces.push_back({&block.columns.at(column), &block});
    if (Widen(whole, block.columns[column])) continue;
    RefuseRow(block.start, column, "from here on, its values are nested otherwise than above. Give them all one form.");
  }
  if (reads_numbers && IsText(whole)) {
    if (std::optional<Array> numbers = ParseNumbers(table, column, instruction_set)) return *std::move(numbers);
  }
  Concatenation(column).Fill(whole, pieces);
  return whole;
}

}  // namespace serrate
