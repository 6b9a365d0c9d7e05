#include "pipeline/fit_sink.h"

#include "fit/leaf_counter.h"

namespace serrate {
namespace {

std::vector<uint32_t> GoodRows(const Chunk& chunk, const EncodedRows& encoded) {
  std::vector<uint32_t> good;
  auto bad = encoded.bad_rows.begin();
  for (uint32_t row = 0; row < encoded.rows; ++row) {
    if (bad != encoded.bad_rows.end() && *bad == row) {
      ++bad;
    } else {
      good.push_back(chunk.wanted_rows ? (*chunk.wanted_rows)[row] : row);
    }
  }
  return good;
}

}  // namespace

// A chunk with bad rows is run again without them.
EncodedRows FitSink::Process(const Chunk& chunk) {
  bool is_tallied = false;
  const auto tally_if_clean = [&](const std::vector<uint32_t>& bad_rows, const std::vector<Column>& values) {
    is_tallied = bad_rows.empty() && chunk.broken_rows.empty();
    if (is_tallied) TallyValues(values);
  };
  EncodedRows encoded = engine_.Encode(chunk, {.is_for_fit = true, .inspect = tally_if_clean});
  encoded.chunk = nullptr;
  if (is_tallied || encoded.rows == encoded.bad_rows.size()) return encoded;

  const std::vector<uint32_t> good = GoodRows(chunk, encoded);
  const auto tally = [&](const std::vector<uint32_t>& /*bad_rows*/, const std::vector<Column>& values) {
    TallyValues(values);
  };
  engine_.cpu.backend->Encode(*engine_.cpu.program, chunk, {.rows = good, .is_for_fit = true, .inspect = tally});
  return encoded;
}

void FitSink::TallyValues(const std::vector<Column>& values) {
  const Program& program = *engine_.cpu.program;
  Arena arena(memory_);
  LeafCounter counter(instruction_set_, arena);
  for (const std::unique_ptr<Tally>& tally : *tallies_) {
    const Column& input = values[program.plan().nodes[tally->node].inputs[0]];
    const Column& result = values[program.plan().input_count + tally->node];
    tally->Add(program.OperatorOf(tally->node), input, result, instruction_set_, counter);
    if (tally->sums) tally->AddSums(program.OperatorOf(tally->node), program.plan().nodes[tally->node].inputs, values);
  }
  counter.Finish();
}

}  // namespace serrate
