#include "pipeline/where.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "formats/arrow/arrow_array.h"
#include "pipeline/reader_decorator.h"

namespace serrate {
namespace {

class WhereReader final : public ReaderDecorator {
 public:
  WhereReader(std::shared_ptr<SplitReader> reader, Where where)
      : ReaderDecorator(std::move(reader)), where_(std::move(where)), read_columns_(where_.inputs) {
    for (const uint32_t place : where_.places) read_columns_ = std::max(read_columns_, place + 1);
  }

  Chunk Read(uint64_t ticket, Workspace& workspace, const std::function<void()>& on_ready) override {
    Chunk chunk;
    try {
      chunk = ReadColumns(ticket, workspace, on_ready);
    } catch (Error& error) {
      NameAsCell(error, read_columns_);
      throw;
    }
    if (chunk.failure) NameAsCell(*chunk.failure, read_columns_);
    if (chunk.CountWanted() == 0) return chunk;
    try {
      Judge(chunk);
    } catch (Error& error) {
      NameAsCell(error, where_.inputs);
      throw;
    }
    Arrange(chunk.columns);
    if (chunk.batch) {
      const auto batch = std::make_shared<ArrowBatch>(*chunk.batch);
      batch->lease = chunk.batch;
      Arrange(batch->columns);
      chunk.batch = batch;
    }
    return chunk;
  }

 private:
  /// An input beyond `columns` is the row hashes, which have no name.
  void NameAsCell(Error& error, uint32_t columns) const {
    if (error.input && *error.input < columns) error.cell = where_.first_cell + *error.input;
    error.input.reset();
  }

  /// Whether a value that the condition reads is lost with it.
  bool HidesInputs(const BrokenRow& broken) const {
    return where_.stored_inputs > (broken.IsOfOneValue() ? broken.cell : 0);
  }

  void Judge(Chunk& chunk) const {
    const Runner& cpu = where_.engine.cpu;
    Chunk own{.rows = chunk.rows, .columns = {chunk.columns.begin(), chunk.columns.begin() + where_.inputs}};
    if (cpu.program->plan().input_count > where_.inputs) own.columns.push_back(chunk.columns.back());

    const uint32_t judged = chunk.CountWanted();
    const uint32_t* const chosen = chunk.wanted_rows ? chunk.wanted_rows->data() : nullptr;
    std::vector<uint8_t> stays(chunk.rows);
    EncodeOptions options{.inspect = [&](const std::vector<uint32_t>& /*bad_rows*/, const std::vector<Column>& values) {
      const auto* results = values.back().leaves.As<double>();
      for (uint32_t at = 0; at < judged; ++at) stays[chosen == nullptr ? at : chosen[at]] = std::abs(results[at]) > 0;
    }};
    if (chosen != nullptr) options.rows = *chunk.wanted_rows;
    const std::vector<uint32_t> faulty = cpu.backend->Encode(*cpu.program, own, options).bad_rows;

    std::vector<BrokenRow>& broken = chunk.broken_rows;
    for (const BrokenRow& one : broken) stays[one.row] |= static_cast<uint8_t>(HidesInputs(one));
    for (const uint32_t at : faulty) {
      broken.push_back({.row = chosen == nullptr ? at : chosen[at], .cause = BrokenRow::kWhereFault});
      stays[broken.back().row] = 1;
    }
    std::ranges::stable_sort(broken, {}, &BrokenRow::row);
    broken.erase(std::ranges::unique(broken, {}, &BrokenRow::row).begin(), broken.end());
    std::erase_if(broken, [&](const BrokenRow& one) { return stays[one.row] == 0; });
    if (!faulty.empty()) chunk.describe_where_fault = [this, own](uint32_t row) { return Describe(own, row); };

    // With no branch, as a split by chance would defeat its prediction.
    std::vector<uint32_t> wanted(judged);
    uint32_t count = 0;
    for (uint32_t at = 0; at < judged; ++at) {
      wanted[count] = chosen == nullptr ? at : chosen[at];
      count += stays[wanted[count]];
    }
    wanted.resize(count);
    chunk.filtered_rows = judged - count;
    if (count < judged) chunk.wanted_rows = std::move(wanted);
  }

  Error Describe(Chunk own, uint32_t row) const {
    own.wanted_rows.emplace().push_back(row);
    Error error = where_.engine.Encode(own).errors.at(0);
    NameAsCell(error, where_.inputs);
    return error;
  }

  template <class Item>
  void Arrange(std::vector<Item>& read) const {
    std::vector<Item> arranged;
    arranged.reserve(where_.places.size() + 1);
    for (const uint32_t place : where_.places) arranged.push_back(read[place]);
    if (read.size() > read_columns_) arranged.push_back(read.back());
    read = std::move(arranged);
  }

  const Where where_;
  uint32_t read_columns_;
};

}  // namespace

std::shared_ptr<SplitReader> KeepRowsWhere(std::shared_ptr<SplitReader> reader, Where where) {
  return std::make_shared<WhereReader>(std::move(reader), std::move(where));
}

}  // namespace serrate
