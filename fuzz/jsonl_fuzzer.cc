// JSON Lines give the same rows however they are read: by the portable code, or by AVX2 into packed columns. In blocks
// of other sizes the rows lie at the same places, and the same ones are not valid JSON.
#include <fuzzer/FuzzedDataProvider.h>

#include <string>
#include <vector>

#include "core/utf8.h"
#include "formats/jsonl/json_lines.h"
#include "formats/text/text_readers.h"
#include "require.h"

namespace serrate {
namespace {

struct Reading {
  /// Each row's line and first byte, and any fault of its syntax.
  std::vector<uint64_t> places;
  /// Each column of each chunk, and the other faults.
  std::string contents;
  bool has_failed = false;

  void AddLeaves(const Leaves& leaves, uint32_t count) {
    Require(leaves.count == count, "the lists cover the leaves");
    RequireReadableText(leaves);
    for (uint32_t leaf = 0; leaf < count; ++leaf) {
      Require(IsUtf8(leaves.TextAt(leaf)), "a value is UTF-8");
      contents += std::string(TextOf(leaves.TextAt(leaf))) + '\xFF';
    }
  }

  void AddColumn(const Column& column, uint32_t count) {
    for (uint32_t depth = 0; depth < column.depth; ++depth) {
      const Level& level = column.levels[depth];
      Require(level.count == count && level.At(0) == 0, "a level has a list for each item above");
      for (uint32_t list = 0; list < count; ++list) {
        Require(level.At(list) <= level.At(list + 1), "offsets ascend");
        contents += std::to_string(level.At(list + 1)) + ',';
      }
      count = level.At(count);
    }
    AddLeaves(column.leaves, count);
    if (column.weighted) AddLeaves(column.weights, count);
  }

  void Add(const Chunk& chunk, uint64_t first_line, uint64_t first_byte) {
    for (const Column& column : chunk.columns) AddColumn(column, chunk.rows);
    auto broken = chunk.broken_rows.begin();
    for (uint32_t row = 0; row < chunk.rows; ++row) {
      places.insert(places.end(), {first_line + chunk.LineOf(row), first_byte + chunk.row_starts[row]});
      if (broken == chunk.broken_rows.end() || broken->row != row) continue;
      contents += DescribeBrokenLine(*broken).value().message;
      if (!broken->IsOfOneValue()) {
        places.insert(places.end(), {UINT64_MAX, broken->cause, broken->cell, broken->expected_cells});
      }
      ++broken;
    }
    Require(broken == chunk.broken_rows.end(), "broken rows ascend");
  }
};

Reading Read(const std::string& text, const JsonOptions& options, size_t block_bytes, bool is_for_gpu) {
  const auto pushed = std::make_shared<PushedStream>();
  if (!text.empty()) pushed->Push({BytesOf(text).data, text.size()}, nullptr);
  pushed->End();
  const Dialect dialect{.quoting = Quoting::kNone,
                        .keeps_bare_end = true,
                        .line_parser = MakeJsonParser(options),
                        .block_bytes = block_bytes};
  const std::shared_ptr<SplitReader> reader = OpenTextStream(pushed, 0, /*ends_file=*/true, dialect);
  Workspace workspace(MakeHostMemory(), is_for_gpu ? MakeHostMemory() : nullptr);
  Reading reading;
  try {
    for (uint64_t ticket = 0, lines = 0, bytes = 0; reader->Poll() == SplitReader::State::kReady; ++ticket) {
      reader->Claim();
      const Chunk chunk = reader->Read(ticket, workspace, [] {});
      reading.Add(chunk, lines, bytes);
      lines += chunk.lines;
      bytes += chunk.text_bytes;
    }
  } catch (const Error& error) {
    const bool is_undecided = error.message.find("which is right") != std::string::npos;
    Require(error.code == ErrorCode::kLimit || is_undecided, "only a limit or a clash of forms stops a file");
    reading.has_failed = true;
  }
  return reading;
}

JsonOptions OptionsOf(uint16_t choices) {
  const auto is_chosen = [&](int bit) { return (choices >> bit & 1) != 0; };
  const std::vector<std::vector<std::vector<JsonStep>>> names = {{{{"a"}}},
                                                                 {{{"A"}}},
                                                                 {{{"é"}}},
                                                                 {{{"b.c"}}, {{"b"}, {"c"}}},
                                                                 {{{"d[].a"}}, {{"d", 1}, {"a"}}},
                                                                 {{{"d", 1}, {"d", 2}, {"a"}}},
                                                                 {{{"a key that is over thirty-two bytes long"}}}};
  JsonOptions options{.folds = {{"É", "é"}}};
  if (is_chosen(0)) options.missing = {"?"};
  const auto most_lists = static_cast<uint32_t>(choices % 3);
  const auto usual_kind = static_cast<JsonKind>(choices / 3 % (most_lists > 0 ? 6 : 4));
  for (const auto& paths : names) {
    options.inputs.push_back({paths, false, most_lists, most_lists > 0 && !is_chosen(5), is_chosen(6), is_chosen(7),
                              usual_kind, most_lists > 1 && is_chosen(8)});
  }
  options.inputs.push_back({.paths = names[0], .is_kept = true});
  options.inputs.push_back({.paths = names[3], .is_kept = true});
  return options;
}

}  // namespace
}  // namespace serrate

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace serrate;
  FuzzedDataProvider input(data, size);
  JsonOptions options = OptionsOf(input.ConsumeIntegral<uint16_t>());
  const size_t block_bytes = 16 + input.ConsumeIntegral<uint8_t>();
  const std::string text = input.ConsumeRemainingBytesAsString();
  const Reading portable = Read(text, options, text.size() + 1, /*is_for_gpu=*/false);
  options.instruction_set = BestInstructionSet();
  const Reading packed = Read(text, options, text.size() + 1, /*is_for_gpu=*/true);
  Require(packed.places == portable.places && packed.contents == portable.contents, "AVX2 and packing change no row");
  const Reading cut = Read(text, options, block_bytes, /*is_for_gpu=*/false);
  Require(portable.has_failed || cut.has_failed || cut.places == portable.places, "blocks move no row");
  return 0;
}
