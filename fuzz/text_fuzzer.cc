// A text gives the same rows however it arrives: in one portable block, or in AVX2 blocks of any size from a file, from
// pushed pieces or from gzip members. Damaged gzip data gives those rows too, or an error.
#include <fuzzer/FuzzedDataProvider.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <string>
#include <vector>

#include "core/utf8.h"
#include "formats/text/text_readers.h"
#include "require.h"

namespace serrate {
namespace {

/// Enough copies of a short input to cross several tiles of the vector route.
constexpr size_t kMostTextBytes = 9000;
/// More would only slow the search.
constexpr size_t kMostBlocks = 16;

/// What a reader made of a text, with nothing left of where its blocks were cut.
struct Reading {
  /// Each row's line and first byte, its fault if any, and the sizes of its cells.
  std::vector<uint64_t> numbers;
  std::string cells;
  uint64_t lines = 0;
  uint64_t text_bytes = 0;
  std::string failure;

  bool operator==(const Reading&) const = default;

  void Add(const Chunk& chunk) {
    for (const Column& column : chunk.columns) RequireReadableText(column.leaves);
    auto broken = chunk.broken_rows.begin();
    for (uint32_t row = 0; row < chunk.rows; ++row) {
      numbers.push_back(lines + chunk.LineOf(row));
      numbers.push_back(text_bytes + chunk.row_starts[row]);
      if (broken != chunk.broken_rows.end() && broken->row == row) {
        numbers.insert(numbers.end(), {UINT64_MAX, broken->cause, broken->cell});
        ++broken;
      }
      for (const Column& column : chunk.columns) {
        const Bytes cell = column.leaves.TextAt(row);
        Require(IsUtf8(cell), "a cell is UTF-8");
        numbers.push_back(cell.size);
        cells += TextOf(cell);
      }
    }
    lines += chunk.lines;
    text_bytes += chunk.text_bytes;
    if (chunk.failure) failure = chunk.failure->message;
  }
};

/// Calls `feed` whenever the reader waits for bytes.
Reading ReadAll(SplitReader& reader, const std::function<void()>& feed) {
  Reading reading;
  Workspace workspace;
  for (uint64_t ticket = 0; reading.failure.empty(); ++ticket) {
    while (reader.Poll() == SplitReader::State::kWaiting) feed();
    if (reader.Poll() == SplitReader::State::kExhausted) break;
    reader.Claim();
    reading.Add(reader.Read(ticket, workspace, [] {}));
  }
  return reading;
}

Reading ReadPushed(std::string_view bytes, size_t piece_bytes, bool is_gzip, const Dialect& dialect) {
  const auto pushed = std::make_shared<PushedStream>();
  return ReadAll(*OpenTextStream(is_gzip ? OpenGzipStream(pushed) : pushed, 0, /*ends_file=*/true, dialect), [&] {
    if (bytes.empty()) return pushed->End();
    const Bytes piece = BytesOf(bytes.substr(0, piece_bytes));
    pushed->Push({piece.data, piece.size}, nullptr);
    bytes.remove_prefix(piece.size);
  });
}

Reading ReadFile(std::string_view text, const Dialect& dialect) {
  static const int file = memfd_create("text", 0);
  Require(pwrite(file, text.data(), text.size(), 0) == std::ssize(text), "the text can be written to a file");
  struct stat status = {};
  Require(ftruncate(file, std::ssize(text)) == 0 && fstat(file, &status) == 0, "the file can be stamped");
  const auto ms = [](timespec time) {
    return static_cast<double>(time.tv_sec) * 1e3 + static_cast<double>(time.tv_nsec) / 1e6;
  };
  const FileStamp stamp{
      "/proc/self/fd/" + std::to_string(file), text.size(), ms(status.st_mtim), ms(status.st_ctim), 0, ""};
  return ReadAll(*OpenTextFile(stamp, 0, text.size(), dialect), nullptr);
}

std::string GzipMember(std::string text) {
  // Small tables, as setting up is most of the work.
  constexpr int kGzipWindow = 9 + 16;
  constexpr int kMemoryLevel = 1;
  z_stream zlib = {};
  deflateInit2(&zlib, Z_BEST_SPEED, Z_DEFLATED, kGzipWindow, kMemoryLevel, Z_DEFAULT_STRATEGY);
  std::string member(2 * deflateBound(&zlib, text.size()), '\0');
  zlib.next_in = reinterpret_cast<Bytef*>(text.data());
  zlib.avail_in = text.size();
  zlib.next_out = reinterpret_cast<Bytef*>(member.data());
  zlib.avail_out = member.size();
  Require(deflate(&zlib, Z_FINISH) == Z_STREAM_END, "the text can be compressed");
  member.resize(zlib.total_out);
  deflateEnd(&zlib);
  return member;
}

/// The first line of the input is the delimiter. The second is the first row, and so gives the count of cells.
Dialect DialectOf(std::string_view delimiter, std::string_view text, uint16_t choices) {
  Dialect dialect{.delimiter = std::string(delimiter), .cell_count = 1, .fills_short_rows = (choices & 1) != 0};
  const std::string_view header = text.substr(0, text.find_first_of("\r\n"));
  for (size_t at = 0; (at = header.find(delimiter, at)) != header.npos; at += delimiter.size()) ++dialect.cell_count;
  dialect.quoting = static_cast<Quoting>(choices % 3);
  dialect.has_backslash_escapes = choices % 5 == 0;
  dialect.ends_with_delimiter = choices % 7 == 0;
  if ((choices & 2) != 0) dialect.missing = {"NA", "-"};
  for (uint32_t cell = 0; cell < dialect.cell_count; ++cell) {
    if ((choices >> (3 + cell % 13) & 1) != 0) dialect.cells.push_back(cell);
  }
  dialect.verbatim_inputs = choices >> 2 & 1;
  if (dialect.verbatim_inputs > 0) dialect.cells.push_back(0);
  return dialect;
}

/// Settings are taken from the end of the input.
struct Settings {
  explicit Settings(FuzzedDataProvider& input)
      : route(input.ConsumeEnum<Route>()),
        is_repeated(input.ConsumeIntegral<uint8_t>() == 0),
        choices(input.ConsumeIntegral<uint16_t>()),
        block(input.ConsumeIntegral<uint16_t>()),
        piece(input.ConsumeIntegral<uint16_t>()),
        place(input.ConsumeIntegral<uint16_t>()) {}

  enum class Route : uint8_t { kFile, kPushed, kGzip, kDamagedGzip, kMaxValue = kDamagedGzip } route;
  bool is_repeated;
  uint16_t choices;
  uint16_t block;
  uint16_t piece;
  uint16_t place;
};

void Check(const std::string& text, Dialect dialect, const Settings& settings) {
  const auto size_from = [&](uint16_t number) { return text.size() / kMostBlocks + 1 + number % (text.size() + 1); };
  dialect.block_bytes = text.size() + 1;
  const Reading whole = ReadFile(text, dialect);

  dialect.block_bytes = size_from(settings.block);
  dialect.instruction_set = BestInstructionSet();
  const size_t piece_bytes = size_from(settings.piece);
  if (settings.route == Settings::Route::kFile)
    return Require(ReadFile(text, dialect) == whole, "blocks change no row");
  if (settings.route == Settings::Route::kPushed) {
    return Require(ReadPushed(text, piece_bytes, false, dialect) == whole, "pieces change no row");
  }
  const size_t cut = settings.place % (text.size() + 1);
  std::string gzip = GzipMember(text.substr(0, cut)) + std::string(cut % 3, '\0') + GzipMember(text.substr(cut));
  const bool is_damaged = settings.route == Settings::Route::kDamagedGzip;
  if (is_damaged && settings.piece % 4 == 0) {
    gzip.resize(gzip.size() - 1 - settings.place % 16);
  } else if (is_damaged) {
    gzip[settings.place % gzip.size()] ^= static_cast<char>(settings.piece >> 2);
  }
  try {
    Require(ReadPushed(gzip, piece_bytes, true, dialect) == whole, "gzip changes no row");
  } catch (const Error& error) {
    Require(is_damaged && error.code == ErrorCode::kBadData, "only damaged gzip data is refused");
  }
}

}  // namespace
}  // namespace serrate

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace serrate;
  FuzzedDataProvider input(data, size);
  const Settings settings(input);
  const std::string lines = input.ConsumeRemainingBytesAsString();
  const size_t end = lines.find_first_of("\"\r\n");
  if (end == 0 || end == lines.npos || !IsUtf8(BytesOf(lines.substr(0, end)))) return -1;
  const std::string once = lines.substr(end + 1);
  std::string text = once;
  while (settings.is_repeated && !once.empty() && text.size() < kMostTextBytes) text += once;
  Check(text, DialectOf(lines.substr(0, end), once, settings.choices), settings);
  return 0;
}
