// Any bytes are refused, or give the same rows in chunks of any size, from a disk or from a store's pieces. The last
// two bytes choose those sizes, and the rest is a Parquet file.
#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "formats/arrow/packed_rows.h"
#include "formats/parquet/row_group_reader.h"
#include "require.h"

namespace serrate::parquet {
namespace {

/// Far below the real limits, so that a few sound bytes cannot stand for gigabytes of nulls.
constexpr uint32_t kMostBytes = 1 << 16;
constexpr uint64_t kMostRows = 300;

/// Gives at most `piece_bytes` at a time, if that is not 0.
class MemoryFile final : public RandomAccessFile {
 public:
  MemoryFile(std::span<const uint8_t> bytes, size_t piece_bytes) : bytes_(bytes), piece_bytes_(piece_bytes) {}

  uint32_t AddRange(uint64_t begin, uint64_t end, uint64_t /*piece_bytes*/) override {
    unread_.emplace_back(begin, end);
    return unread_.size() - 1;
  }

  size_t ReadAt(uint32_t range, uint64_t offset, std::span<uint8_t> to) override {
    auto& [begin, end] = unread_[range];
    Require(offset == begin && to.size() <= end - begin, "a range is read in order, and not past its end");
    const size_t size = IsRemote() ? std::min(to.size(), piece_bytes_) : to.size();
    std::ranges::copy(bytes_.subspan(offset, size), to.begin());
    begin += size;
    return size;
  }

  bool IsRemote() const override { return piece_bytes_ > 0; }
  uint64_t CountArrivals() override { return ++arrivals_; }

 private:
  const std::span<const uint8_t> bytes_;
  const size_t piece_bytes_;
  std::vector<std::pair<uint64_t, uint64_t>> unread_;
  uint64_t arrivals_ = 0;
};

ArrowArray KeptType(const SchemaNode& node) {
  const std::string& format = node.format;
  ArrowArray type{.format = format == "+m"                          ? "+l"
                            : format.starts_with("d:")              ? "w:16"
                            : format.starts_with("tsn")             ? "w:8"
                            : format.size() > 2 && format[0] != 'w' ? "w:" + std::to_string(node.width)
                                                                    : format};
  for (const SchemaNode& child : node.children) type.children.push_back(KeptType(child));
  return type;
}

/// The path to a column's first leaf, as a feature reads it. Import refuses some of these.
ArrowArray InputType(const SchemaNode& node, std::vector<uint32_t>& path) {
  if (node.children.empty()) return {.format = node.format};
  path.push_back(0);
  return {.format = node.format == "+m" ? "+l" : node.format, .children = {InputType(node.children[0], path)}};
}

/// The bytes of each cell. None where the group is refused.
std::optional<std::vector<std::string>> ReadCells(std::span<const uint8_t> file, const Projection& projection,
                                                  uint32_t block_rows, size_t piece_bytes) {
  const size_t group = projection.footer->group_count() - 1;
  const auto reader = OpenRowGroup(std::make_shared<MemoryFile>(file, piece_bytes),
                                   std::make_shared<Projection>(projection), {group, block_rows, 0, kMostBytes});
  std::vector<std::string> cells;
  Workspace workspace;
  uint64_t rows = 0;
  for (uint64_t ticket = 0; reader->Poll() != SplitReader::State::kExhausted; ++ticket) {
    Require(reader->Poll() == SplitReader::State::kReady, "a lone thread never waits");
    reader->Claim();
    Chunk chunk;
    try {
      chunk = reader->Read(ticket, workspace, [] {});
    } catch (const Error& error) {
      Require(error.message.find("Arrow") == std::string::npos || projection.kept_columns == 0, "its arrays are sound");
      return std::nullopt;
    }
    rows += chunk.rows;
    for (const Column& column : chunk.columns) {
      if (column.leaves.type == LeafType::kText) RequireReadableText(column.leaves);
    }
    for (uint32_t row = 0; row < chunk.rows && projection.kept_columns > 0; ++row) {
      for (size_t at = 0; at < chunk.columns.size(); ++at) {
        // Packed bytes depend on whether values came from a dictionary, and unpacked ones do not.
        const Bytes packed = chunk.columns[at].leaves.TextAt(row);
        const UnpackedArray cell = UnpackRows(KeptType(*projection.columns[at].node), {packed.data, packed.size}, 1);
        const auto add = [&](const auto& self, const UnpackedArray& array) -> void {
          for (const GrowingBuffer* buffer : {&array.offsets, &array.values}) {
            cells.emplace_back(buffer->bytes().begin(), buffer->bytes().end());
          }
          cells.push_back(std::to_string(array.null_count));
          for (const UnpackedArray& child : array.children) self(self, child);
        };
        add(add, cell);
      }
    }
  }
  Require(rows == projection.footer->RowsOf(group), "a row group gives the rows that it counts");
  return cells;
}

void Check(std::span<const uint8_t> file, uint32_t block_rows, size_t piece_bytes) {
  constexpr size_t kTrailerBytes = 8;
  if (file.size() < kTrailerBytes) return;
  const size_t end = file.size() - kTrailerBytes;
  const size_t begin = end - std::min<size_t>(LoadUnaligned<uint32_t>(&file[end]), end);
  std::shared_ptr<const Footer> footer;
  try {
    footer = std::make_shared<Footer>(file.subspan(begin, end - begin), begin);
  } catch (const Error&) {
    return;
  }
  if (footer->group_count() == 0 || footer->RowsOf(footer->group_count() - 1) > kMostRows) return;
  std::vector<Projection::Request> kept;
  std::vector<Projection::Request> inputs;
  for (const SchemaNode& column : footer->schema().columns) {
    std::vector<uint32_t> path = {static_cast<uint32_t>(kept.size())};
    kept.push_back({path, KeptType(column)});
    ArrowArray type = InputType(column, path);
    inputs.push_back({path, std::move(type)});
  }
  ReadCells(file, Projection(footer, inputs, 0), block_rows, 0);
  const Projection projection(footer, kept, kept.size());
  const auto whole = ReadCells(file, projection, kMostRows, 0);
  const auto in_pieces = ReadCells(file, projection, block_rows, piece_bytes);
  // Smaller chunks stay further within the limits, but see more places where a list may be unsound.
  Require(!whole || !in_pieces || whole == in_pieces, "chunks and pieces change no row");
  Require(in_pieces == ReadCells(file, projection, block_rows, 0), "pieces change neither a row nor a refusal");
}

}  // namespace
}  // namespace serrate::parquet

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size >= 2) serrate::parquet::Check({data, size - 2}, 1 + data[size - 2] % 16, 1 + data[size - 1]);
  return 0;
}
