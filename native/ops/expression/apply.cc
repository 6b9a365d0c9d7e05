#include "ops/expression/apply.h"

namespace serrate {
namespace {

template <Function kFunction>
void ApplyToAll(const ApplyKernel& shared, uint32_t count) {
  const ApplyKernel kernel = shared;
  for (uint32_t leaf = 0; leaf < count; ++leaf) kernel.Apply<kFunction>(leaf);
}

constexpr auto kLoops = []<size_t... kPlaces>(std::index_sequence<kPlaces...>) {
  return std::array{ApplyToAll<static_cast<Function>(kPlaces)>...};
}(std::make_index_sequence<kFunctionCount>());

const int64_t* CopyAsIntegers(const Params& params, Constants& constants) {
  return constants.Copy(std::vector<int64_t>(params.numbers.begin(), params.numbers.end()));
}

std::vector<uint32_t> OffsetsBySpan(const std::vector<double>& starts) {
  std::vector<uint32_t> places;
  for (auto time = static_cast<int64_t>(starts[0]); time < static_cast<int64_t>(starts.back());
       time += int64_t{1} << ZoneView::kSpanBits) {
    places.push_back(std::ranges::upper_bound(starts, static_cast<double>(time)) - starts.begin() - 1);
  }
  return places;
}

}  // namespace

void ApplyKernel::RunOnHost(uint32_t count) const { kLoops[static_cast<size_t>(rule.function)](*this, count); }

ApplyOp::ApplyOp(const Params& params, Constants& constants) : ExpressionOperator(params, constants) {
  const auto* found = std::ranges::find(kFunctionNames, params["function"].text);
  if (found == kFunctionNames.end())
    throw Error(ErrorCode::kIncompatible, "a function is unknown. Build Serrate again.");
  rule.function = static_cast<Function>(found - kFunctionNames.begin());
  rule.seed = static_cast<uint64_t>(params.Number("seed", 0));
  if (const Params* zone = params.Find("zone")) {
    rule.zone = {CopyAsIntegers((*zone)["starts"], constants), CopyAsIntegers((*zone)["offsets"], constants),
                 static_cast<uint32_t>((*zone)["offsets"].numbers.size())};
    if (rule.zone.count > 1) rule.zone.by_span = constants.Copy(OffsetsBySpan((*zone)["starts"].numbers));
  }
}

}  // namespace serrate
