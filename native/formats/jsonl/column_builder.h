#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "formats/jsonl/json_lines.h"

namespace serrate {

/// The nodes of one path.
using JsonRoute = std::vector<uint32_t>;

/// Makes the columns of one block from what its paths hold. A column is as deep as its deepest good row, in which a
/// single value is a list of one. Where that would change a row's meaning, the row is a bad one, so no good row depends
/// on which others share its block.
class ColumnBuilder {
 public:
  /// All of `text` may be read.
  ColumnBuilder(Bytes text, uint32_t rows, std::span<const JsonFound> found, std::span<const std::string> missing,
                Arena& arena)
      : text_(text), rows_(rows), found_(found), missing_(missing), arena_(arena) {}

  /// Adds the rows that cannot give the column to `broken`. It borrows the text where it can, unless `packs_text`.
  Column Build(const JsonInput& input, uint32_t place, std::span<const JsonRoute> routes, bool packs_text,
               std::vector<BrokenRow>& broken);

 private:
  /// Texts, end to end.
  struct Texts {
    std::string bytes;
    std::vector<uint32_t> offsets = {0};

    uint32_t count() const { return offsets.size() - 1; }
    void Close() { offsets.push_back(bytes.size()); }
    void Add(std::string_view text) {
      bytes += text;
      Close();
    }
    void Truncate(uint32_t count);
    Leaves CopyInto(Arena& arena) const;
  };

  uint32_t ResetToUsualShape();
  const JsonValues* PlainValues(std::span<const JsonRoute> routes) const;
  Column Borrow(const JsonValues& values, bool packs_text);
  const JsonRoute& RouteOf(std::span<const JsonRoute> routes, uint32_t row) const;
  bool AddRows(std::span<const JsonRoute> routes, uint32_t place, std::span<const BrokenRow> left_out,
               std::vector<BrokenRow>& broken);
  void DropFrom(uint32_t row);

  // These add one item at a depth. They return false having set `problem_`, or else having changed the shape.
  bool Follow(std::span<const uint32_t> route, uint32_t item, uint32_t depth);
  bool Add(JsonValue value, uint32_t depth);
  bool AddMap(JsonValue value, uint32_t depth);
  bool OpenList(uint32_t depth);
  bool Admit(JsonKind kind);
  bool Fail(JsonProblem problem);

  void AddMissing(uint32_t depth);
  void CloseList(uint32_t depth);
  void AddLeaf(JsonValue value, JsonKind kind, bool is_key, Texts& to) const;

  const Bytes text_;
  const uint32_t rows_;
  const std::span<const JsonFound> found_;
  const std::span<const std::string> missing_;
  Arena& arena_;
  /// For every column that no row has.
  JsonValues absent_;

  const JsonInput* input_ = nullptr;
  uint32_t depth_ = 0;
  bool is_map_ = false;
  /// A bit for each JsonKind that rows have had.
  uint32_t kinds_ = 0;
  JsonProblem problem_ = JsonProblem::kNone;
  std::array<std::vector<uint32_t>, 2> levels_;
  Texts leaves_;
  Texts weights_;
};

}  // namespace serrate
