#pragma once

#include <memory>
#include <utility>

#include "formats/split_reader.h"
#include "formats/text/cells.h"

namespace serrate {

/// The base of a reader that changes each chunk of another.
class ReaderDecorator : public SplitReader {
 public:
  State Poll() final { return reader_->Poll(); }
  void Claim() final { reader_->Claim(); }

 protected:
  explicit ReaderDecorator(std::shared_ptr<SplitReader> reader) : reader_(std::move(reader)) {}

  /// The other's chunk, never raw: in raw text a blank line still counts as a row.
  Chunk ReadColumns(uint64_t ticket, Workspace& workspace, const std::function<void()>& on_ready) {
    Chunk chunk = reader_->Read(ticket, workspace, on_ready);
    FindCells(chunk);
    return chunk;
  }

 private:
  const std::shared_ptr<SplitReader> reader_;
};

}  // namespace serrate
