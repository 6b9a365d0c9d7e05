#include "formats/parquet/row_group_reader.h"

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <map>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "core/object_pool.h"
#include "formats/arrow/arrow_import.h"
#include "formats/parquet/array_builder.h"

namespace serrate::parquet {
namespace {

/// Where rows are long, a chunk has fewer, so that it stays near this size.
constexpr double kChunkBytes = 16 << 20;
/// What is asked of a remote store at a time, shared among the leaves by their sizes. A smaller piece than the least
/// would not repay its request.
constexpr double kFetchBytes = 16 << 20;
constexpr double kLeastPieceBytes = 1 << 20;

/// The memory of one chunk.
struct Decoded {
  explicit Decoded(size_t leaf_count) : leaves(leaf_count) {}

  std::vector<LeafRows> leaves;
  ArrayBuilder arrays;
};

/// A loan that keeps its pool.
struct DecodedLoan {
  std::shared_ptr<ObjectPool<Decoded>> pool;
  ObjectPool<Decoded>::Loan memory;
};

/// The rows of one chunk, while they are decoded.
struct Job {
  uint64_t number = 0;
  uint64_t first_row = 0;
  uint32_t rows = 0;
  std::shared_ptr<DecodedLoan> decoded;
};

// A leaf's pages can only be decoded in order. So each job goes through the leaves from first to last, and the next
// job follows on another thread, a leaf or more behind. It waits only for a thread that is at work on that leaf.
//
// The first ticket reads the dictionaries, by which the size of a chunk is chosen. Where remote bytes have not arrived,
// a ticket gives no rows, and a later one takes its job up.
class RowGroupReader final : public SplitReader {
 public:
  RowGroupReader(std::shared_ptr<RandomAccessFile> file, std::shared_ptr<const Projection> projection,
                 RowGroupOptions options)
      : file_(std::move(file)),
        projection_(std::move(projection)),
        options_(options),
        rows_(projection_->footer->RowsOf(options.group)),
        turns_(projection_->leaves.size()) {
    try {
      AddLeaves();
    } catch (const Error&) {
      footer_error_ = std::current_exception();
    }
  }

  State Poll() override {
    const std::lock_guard lock(mutex_);
    if (has_failed_) return State::kExhausted;
    if (starved_at_) return file_->CountArrivals() > *starved_at_ ? State::kReady : State::kWaiting;
    const bool goes_alone = chunk_rows_ == 0 || file_->IsRemote();
    if (decoding_ >= (goes_alone ? 1 : leaves_.size())) return State::kWaiting;
    return next_row_ < rows_ ? State::kReady : State::kExhausted;
  }

  void Claim() override {
    const std::lock_guard lock(mutex_);
    ++decoding_;
    starved_at_.reset();
    Job& job = claimed_[next_ticket_++];
    if (unfinished_) {
      job = *std::exchange(unfinished_, std::nullopt);
    } else if (chunk_rows_ > 0) {
      job = {next_job_++, next_row_, static_cast<uint32_t>(std::min<uint64_t>(chunk_rows_, rows_ - next_row_)),
             std::make_shared<DecodedLoan>(DecodedLoan{pool_, pool_->Borrow(leaves_.size())})};
      next_row_ += job.rows;
      if (next_row_ == rows_) pool_.reset();
    }
  }

  Chunk Read(uint64_t ticket, Workspace& workspace, const std::function<void()>& on_ready) override {
    std::unique_lock lock(mutex_);
    const Job job = std::move(claimed_.extract(ticket).mapped());
    lock.unlock();
    const uint64_t arrivals = file_->CountArrivals();
    Outcome outcome = Outcome::kFailed;
    std::exception_ptr failure = footer_error_;
    if (!failure) outcome = job.rows == 0 ? OpenLeaves(failure) : Decode(job, failure);

    lock.lock();
    --decoding_;
    has_failed_ |= outcome == Outcome::kFailed;
    if (outcome == Outcome::kStarved) starved_at_ = arrivals;
    if (outcome == Outcome::kStarved && job.rows > 0) unfinished_ = job;
    if (outcome == Outcome::kDone && job.rows == 0) chunk_rows_ = FittingRows();
    lock.unlock();
    if (failure) std::rethrow_exception(failure);
    if (outcome != Outcome::kDone || job.rows == 0) return {.fullness = 0};
    on_ready();
    return ChunkOf(job, workspace);
  }

 private:
  enum class Outcome : uint8_t { kDone, kStarved, kFailed };

  void AddLeaves() {
    std::vector<uint32_t> numbers;
    numbers.reserve(projection_->leaves.size());
    for (const Projection::Leaf& leaf : projection_->leaves) numbers.push_back(leaf.node->leaf);
    const std::vector<ColumnChunk> chunks = projection_->footer->ChunksOf(options_.group, numbers);
    double stored_bytes = 1;
    for (const ColumnChunk& chunk : chunks) stored_bytes += static_cast<double>(chunk.end - chunk.begin);
    for (const ColumnChunk& chunk : chunks) {
      const double share = static_cast<double>(chunk.end - chunk.begin) / stored_bytes;
      const auto piece_bytes = static_cast<uint64_t>(std::max(kLeastPieceBytes, kFetchBytes * share));
      const SchemaNode& node = *projection_->leaves[leaves_.size()].node;
      leaves_.push_back(std::make_unique<LeafReader>(*file_, node, chunk, rows_, piece_bytes, options_.most_bytes));
    }
  }

  /// Calls a leaf's reader, and notes how that went.
  template <class Call>
  void Attempt(size_t leaf, const Call& call, const Job& job, Outcome& outcome, std::exception_ptr& failure) const {
    try {
      if (!call()) outcome = Outcome::kStarved;
    } catch (const std::exception&) {
      Error error = CurrentError();
      error.input = projection_->leaves[leaf].column;
      error.row = job.rows == 0 ? 0 : job.decoded->memory->leaves[leaf].rows;
      failure = std::make_exception_ptr(error);
      outcome = Outcome::kFailed;
    }
  }

  Outcome OpenLeaves(std::exception_ptr& failure) {
    Outcome outcome = Outcome::kDone;
    for (size_t leaf = 0; leaf < leaves_.size() && !failure; ++leaf) {
      Attempt(
          leaf, [&] { return leaves_[leaf]->Open(); }, {}, outcome, failure);
    }
    return outcome;
  }

  uint32_t FittingRows() const {
    double row_bytes = 1;
    for (const std::unique_ptr<LeafReader>& leaf : leaves_) row_bytes += leaf->RowBytes();
    return static_cast<uint32_t>(std::clamp<double>(kChunkBytes / row_bytes, 1, options_.block_rows));
  }

  /// Even after a failure it takes each turn, as later jobs may be waiting for theirs.
  Outcome Decode(const Job& job, std::exception_ptr& failure) {
    std::vector<LeafRows>& decoded = job.decoded->memory->leaves;
    Outcome outcome = Outcome::kDone;
    for (size_t leaf = 0; leaf < leaves_.size(); ++leaf) {
      std::unique_lock lock(mutex_);
      Turn& turn = turns_[leaf];
      turn_passed_.wait(lock, [&] { return turn.job >= job.number; });
      if (turn.job > job.number) continue;
      lock.unlock();
      if (!leaves_[leaf]) outcome = Outcome::kFailed;
      const auto read = [&] {
        if (!std::exchange(turn.is_begun, true)) decoded[leaf].Clear();
        turn.is_begun = !leaves_[leaf]->Read(job.rows, decoded[leaf]);
        return !turn.is_begun;
      };
      if (outcome != Outcome::kFailed) Attempt(leaf, read, job, outcome, failure);
      if (outcome != Outcome::kFailed && turn.is_begun) continue;
      if (outcome == Outcome::kFailed || job.first_row + job.rows == rows_) leaves_[leaf].reset();
      lock.lock();
      ++turn.job;
      turn_passed_.notify_all();
    }
    return outcome;
  }

  Chunk ChunkOf(const Job& job, Workspace& workspace) const {
    auto& [leaves, arrays] = *job.decoded->memory;
    const auto batch = std::make_shared<ArrowBatch>(
        ArrowBatch{.rows = job.rows, .lease = job.decoded, .kept_columns = projection_->kept_columns});
    arrays.Clear();
    for (size_t at = 0; at < leaves.size(); ++at) arrays.MakeRoomForNulls(*projection_->leaves[at].node, leaves[at]);
    try {
      for (const Projection::Field& column : projection_->columns) {
        batch->columns.push_back(arrays.Build(column, leaves, options_.most_bytes));
      }
    } catch (Error& error) {
      error.input = static_cast<uint32_t>(batch->columns.size());
      error.row = error.row.value_or(0);
      throw;
    }
    Chunk chunk = ImportRows(*batch, 0, job.rows, workspace.arena);
    const auto bytes_before = [&](uint64_t row) {
      return static_cast<uint64_t>(static_cast<unsigned __int128>(options_.source_bytes) * row / rows_);
    };
    chunk.source_bytes = bytes_before(job.first_row + job.rows) - bytes_before(job.first_row);
    chunk.fullness = static_cast<double>(job.rows) / chunk_rows_;
    chunk.batch = batch;
    return chunk;
  }

  /// Whose it is to read a leaf. Only that job's thread touches the leaf, or `is_begun`.
  struct Turn {
    uint64_t job = 0;
    bool is_begun = false;
  };

  const std::shared_ptr<RandomAccessFile> file_;
  const std::shared_ptr<const Projection> projection_;
  const RowGroupOptions options_;
  const uint64_t rows_;
  std::exception_ptr footer_error_;
  /// Each is null once it has been read, or a job has failed before it.
  std::vector<std::unique_ptr<LeafReader>> leaves_;

  std::mutex mutex_;
  std::condition_variable turn_passed_;
  std::vector<Turn> turns_;
  std::shared_ptr<ObjectPool<Decoded>> pool_ = std::make_shared<ObjectPool<Decoded>>();
  /// 0 until the leaves are open.
  uint32_t chunk_rows_ = 0;
  uint64_t next_row_ = 0;
  uint64_t next_job_ = 0;
  uint64_t next_ticket_ = 0;
  std::map<uint64_t, Job> claimed_;
  size_t decoding_ = 0;
  std::optional<Job> unfinished_;
  /// The file's count of arrivals, when a ticket last found too few bytes.
  std::optional<uint64_t> starved_at_;
  bool has_failed_ = false;
};

}  // namespace

std::shared_ptr<SplitReader> OpenRowGroup(std::shared_ptr<RandomAccessFile> file,
                                          std::shared_ptr<const Projection> projection, RowGroupOptions options) {
  return std::make_shared<RowGroupReader>(std::move(file), std::move(projection), options);
}

}  // namespace serrate::parquet
