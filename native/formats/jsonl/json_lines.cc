#include "formats/jsonl/json_lines.h"

#include <algorithm>

#include "formats/jsonl/column_builder.h"
#include "formats/text/text_buffer.h"

namespace serrate {
namespace {

/// Gives the chunk a row for each line that is not blank.
void FindRows(std::string_view text, Arena& arena, Chunk& chunk) {
  std::vector<uint32_t> starts;
  uint32_t line = 0;
  // Each search goes on from where it stopped, so that neither passes over the text twice.
  size_t feed = text.find('\n');
  size_t carriage_return = text.find('\r');
  for (size_t at = 0; at < text.size(); ++line) {
    if (feed < at) feed = text.find('\n', at);
    if (carriage_return < at) carriage_return = text.find('\r', at);
    const size_t end = std::min({feed, carriage_return, text.size()});
    if (text[at] == '{' ||
        text.find_first_not_of(" \t", at + (text.substr(at).starts_with(kByteOrderMark) ? 3 : 0)) < end) {
      starts.push_back(at);
      chunk.row_lines.push_back(line);
    }
    at = end + (end == carriage_return && feed == end + 1 ? 2 : 1);
  }
  auto* row_starts = arena.Allocate<uint32_t>(starts.size());
  std::copy(starts.begin(), starts.end(), row_starts);
  chunk.rows = starts.size();
  chunk.row_starts = {row_starts, starts.size()};
  chunk.lines = line;
}

void RefuseUndecidedForms(const Chunk& chunk) {
  for (const BrokenRow& broken : chunk.broken_rows) {
    if (broken.cause != JsonProblem::kUndecidedForms) continue;
    Error error = *DescribeBrokenLine(broken);
    error.row = broken.row;
    error.line = chunk.LineOf(broken.row);
    throw Error(error);
  }
}

class JsonParser final : public LineParser {
 public:
  explicit JsonParser(JsonOptions options)
      : options_(std::move(options)), paths_(options_.folds, options_.keeps_all, options_.instruction_set) {
    for (const JsonInput& input : options_.inputs) {
      const uint32_t place = routes_.size();
      std::vector<JsonRoute>& routes = routes_.emplace_back();
      for (const std::vector<JsonStep>& path : input.paths) routes.push_back(paths_.Add(path, place, input.is_kept));
    }
  }

  void Parse(std::span<const uint8_t> block, bool packs_text, Arena& arena, Chunk& chunk) const override {
    const Bytes text{block.data(), static_cast<uint32_t>(block.size())};
    arena.Reset();
    FindRows(TextOf(text), arena, chunk);
    if (routes_.empty()) return;
    const std::vector<JsonFound> found = paths_.Find(text, chunk, arena);
    const Bytes padded{text.data, static_cast<uint32_t>(text.size + TextBuffer::kPaddingBytes / 2)};
    ColumnBuilder builder(padded, chunk.rows, found, options_.missing, arena);
    std::vector<BrokenRow>& broken = chunk.broken_rows;
    chunk.columns.reserve(routes_.size());
    for (uint32_t place = 0; place < routes_.size(); ++place) {
      chunk.columns.push_back(builder.Build(options_.inputs[place], place, routes_[place], packs_text, broken));
    }
    std::ranges::stable_sort(broken, {}, &BrokenRow::row);
    RefuseUndecidedForms(chunk);
    const auto is_same_row = [](const BrokenRow& a, const BrokenRow& b) { return a.row == b.row; };
    broken.erase(std::unique(broken.begin(), broken.end(), is_same_row), broken.end());
  }

 private:
  const JsonOptions options_;
  JsonPaths paths_;
  /// For each input.
  std::vector<std::vector<JsonRoute>> routes_;
};

}  // namespace

std::shared_ptr<const LineParser> MakeJsonParser(JsonOptions options) {
  return std::make_shared<JsonParser>(std::move(options));
}

}  // namespace serrate
