#include "formats/text/text_readers.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <utility>

#include "formats/text/cells.h"
#include "formats/text/line_parser.h"
#include "formats/text/row_cutter.h"
#include "io/local_file.h"

namespace serrate {
namespace {

/// A GPU's blocks are read in pieces of this size, so that each is surveyed while it is in cache.
constexpr size_t kPieceBytes = size_t{256} << 10;

/// A GPU is told how many rows to expect, so that nothing has to wait for it to count them.
uint32_t CountLineFeeds(std::span<const uint8_t> text) {
  // Sums that fit a byte vectorise best.
  constexpr size_t kRunBytes = 240;
  uint32_t count = 0;
  for (; text.size() >= kRunBytes; text = text.subspan(kRunBytes)) {
    uint8_t own = 0;
    for (size_t at = 0; at < kRunBytes; ++at) own += text[at] == '\n' ? 1 : 0;
    count += own;
  }
  return count + std::count(text.begin(), text.end(), '\n');
}

void Survey(std::span<const uint8_t> piece, const RowCutter& cutter, const Workspace& workspace, TextSurvey& survey) {
  survey.has_quote = survey.has_quote || cutter.HasQuote(piece);
  if (workspace.is_for_gpu && !survey.has_quote) survey.line_feeds += CountLineFeeds(piece);
}

Chunk ChunkOf(Workspace& workspace, const Dialect& dialect, const TextSurvey& survey, std::optional<Error> failure,
              uint64_t source_bytes, size_t room_bytes) {
  const std::span<uint8_t> text = workspace.text.text();
  Chunk chunk{.rows = survey.line_feeds,
              .raw = RawText{text, &dialect, &workspace.arena},
              .failure = std::move(failure),
              .lines = survey.line_feeds,
              .text_bytes = text.size(),
              .source_bytes = source_bytes,
              .fullness = static_cast<double>(room_bytes) / static_cast<double>(dialect.block_bytes)};
  const bool stays_raw = workspace.is_for_gpu && !survey.has_quote && !chunk.failure && dialect.HasSimpleMarks() &&
                         !text.empty() && text.back() == '\n' &&
                         uint64_t{chunk.rows} * dialect.cell_count <= text.size();
  if (dialect.line_parser) {
    chunk.raw.reset();
    dialect.line_parser->Parse(text, workspace.is_for_gpu, workspace.arena, chunk);
  }
  if (!stays_raw) FindCells(chunk);
  if (chunk.failure) chunk.failure->line = chunk.lines;
  return chunk;
}

/// Ticket k reads block k by itself. Only the cut, which is short, waits for block k - 1.
class TextFileReader final : public SplitReader {
 public:
  TextFileReader(const FileStamp& file, uint64_t begin_byte, uint64_t end_byte, Dialect dialect)
      : file_(file),
        begin_byte_(begin_byte),
        end_byte_(end_byte),
        dialect_(std::move(dialect)),
        cutter_(dialect_, end_byte == file.size_bytes) {}

  State Poll() override { return StartOf(claimed_) < end_byte_ ? State::kReady : State::kExhausted; }
  void Claim() override { ++claimed_; }

  Chunk Read(uint64_t ticket, Workspace& workspace, const std::function<void()>& /*on_ready*/) override {
    const uint64_t size_bytes = std::min(StartOf(ticket + 1), end_byte_) - StartOf(ticket);
    TextSurvey survey;
    std::optional<Error> failure;
    {
      // The turn is passed on even by a read that fails. What later tickets then make is never used.
      TicketOrder turn{*this, ticket};
      const std::span<uint8_t> text = workspace.text.Open(size_bytes);
      for (size_t at = 0; at < size_bytes; at += kPieceBytes) {
        const std::span<uint8_t> piece = text.subspan(at, std::min<size_t>(kPieceBytes, size_bytes - at));
        file_.Read(StartOf(ticket) + at, piece);
        Survey(piece, cutter_, workspace, survey);
      }
      workspace.text.Resize(size_bytes);
      turn.Wait();
      failure = cutter_.Cut(workspace.text, survey, StartOf(ticket + 1) >= end_byte_);
    }
    return ChunkOf(workspace, dialect_, survey, std::move(failure), size_bytes, size_bytes);
  }

 private:
  /// Lets reads that depend on the one before take their turns. Its own turn ends when it is destroyed.
  struct TicketOrder {
    TextFileReader& reader;
    uint64_t ticket;

    void Wait() const {
      std::unique_lock lock(reader.mutex_);
      reader.turn_changed_.wait(lock, [&] { return reader.turn_ == ticket; });
    }

    ~TicketOrder() {
      Wait();
      const std::lock_guard lock(reader.mutex_);
      ++reader.turn_;
      reader.turn_changed_.notify_all();
    }
  };

  uint64_t StartOf(uint64_t ticket) const { return begin_byte_ + ticket * dialect_.block_bytes; }

  LocalFile file_;
  const uint64_t begin_byte_;
  const uint64_t end_byte_;
  const Dialect dialect_;
  RowCutter cutter_;
  uint64_t claimed_ = 0;

  std::mutex mutex_;
  std::condition_variable turn_changed_;
  uint64_t turn_ = 0;
};

class TextStreamReader final : public SplitReader {
 public:
  TextStreamReader(std::shared_ptr<ByteStream> stream, uint64_t skipped_bytes, bool ends_file, Dialect dialect)
      : stream_(std::move(stream)),
        bytes_to_skip_(skipped_bytes),
        dialect_(std::move(dialect)),
        cutter_(dialect_, ends_file) {}

  State Poll() override {
    const State state = state_;
    return state == State::kReady && !stream_->IsReady() ? State::kWaiting : state;
  }
  void Claim() override { state_ = State::kWaiting; }

  Chunk Read(uint64_t /*ticket*/, Workspace& workspace, const std::function<void()>& on_ready) override {
    TextBuffer& buffer = workspace.text;
    const uint64_t bytes_before = stream_->SourceBytes();
    const size_t room_bytes = std::min(dialect_.block_bytes, stream_->MostBytes());
    buffer.Resize(stream_->Read(buffer.Open(room_bytes)));
    const uint64_t source_bytes = stream_->SourceBytes() - bytes_before;
    const uint64_t skipped = std::min<uint64_t>(bytes_to_skip_, buffer.text().size());
    buffer.DropFront(skipped);
    bytes_to_skip_ -= skipped;
    const bool is_last = stream_->HasEnded();
    TextSurvey survey;
    Survey(buffer.text(), cutter_, workspace, survey);
    std::optional<Error> failure = cutter_.Cut(buffer, survey, is_last);
    state_ = is_last || failure ? State::kExhausted : State::kReady;
    on_ready();
    return ChunkOf(workspace, dialect_, survey, std::move(failure), source_bytes, room_bytes);
  }

 private:
  const std::shared_ptr<ByteStream> stream_;
  uint64_t bytes_to_skip_;
  const Dialect dialect_;
  RowCutter cutter_;
  /// While it is kWaiting, the stream and the cutter belong to the thread that is reading.
  std::atomic<State> state_ = State::kReady;
};

}  // namespace

std::shared_ptr<SplitReader> OpenTextFile(const FileStamp& file, uint64_t begin_byte, uint64_t end_byte,
                                          Dialect dialect) {
  return std::make_shared<TextFileReader>(file, begin_byte, end_byte, std::move(dialect));
}

std::shared_ptr<SplitReader> OpenTextStream(std::shared_ptr<ByteStream> stream, uint64_t skipped_bytes, bool ends_file,
                                            Dialect dialect) {
  return std::make_shared<TextStreamReader>(std::move(stream), skipped_bytes, ends_file, std::move(dialect));
}

}  // namespace serrate
