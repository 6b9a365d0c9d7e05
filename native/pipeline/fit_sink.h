#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <utility>

#include "fit/tally.h"
#include "pipeline/sink.h"

namespace serrate {

/// Runs the graph on the CPU, so that it refuses the rows that encoding would, and tallies what the rest bring to the
/// nodes that encode.
class FitSink final : public Sink {
 public:
  using OnDone = std::function<void(const std::optional<Error>&)>;

  FitSink(Engine engine, InstructionSet instruction_set, std::shared_ptr<Tallies> tallies, OnDone on_done)
      : engine_(std::move(engine)),
        instruction_set_(instruction_set),
        tallies_(std::move(tallies)),
        on_done_(std::move(on_done)) {}

  EncodedRows Process(const Chunk& chunk) override;
  /// Its results hold no rows, and a chunk that makes a table grow takes as long as hundreds of others.
  size_t ChunksAheadPerThread() const override { return 256; }
  void Accept(EncodedRows /*rows*/) override {}
  void Finish(const std::optional<Error>& failure) override { on_done_(failure); }

 private:
  void TallyValues(const std::vector<Column>& values);

  const Engine engine_;
  const InstructionSet instruction_set_;
  const std::shared_ptr<Tallies> tallies_;
  const OnDone on_done_;
  const std::shared_ptr<Memory> memory_ = MakeHostMemory();
};

}  // namespace serrate
