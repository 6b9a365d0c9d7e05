#pragma once

#include <cstddef>
#include <cstdint>
#include <variant>

#include "backend/gpu/cell_kernels.h"
#include "backend/gpu/transfer_kernels.h"
#include "graph/assemble.h"
#include "graph/encode.h"
#include "graph/expander.h"

namespace serrate {

template <class... Firsts, class... Seconds>
KernelList<Firsts..., Seconds...> operator+(KernelList<Firsts...>, KernelList<Seconds...>);

template <class... Operators>
auto SingleKernelsOf(std::variant<Operators...>*) -> decltype((typename Operators::SingleKernels() + ...));

template <class... Operators>
auto DeferredKernelsOf(std::variant<Operators...>*) -> decltype((typename Operators::DeferredKernels() + ...));

/// Those that ForEach runs: the operators' own, and then those of their building blocks, the samplers and the reader.
using SingleKernels =
    decltype(SingleKernelsOf(static_cast<Operator*>(nullptr)) +
             KernelList<AddItemsKernel, ClimbKernel, ComposeIndicesKernel, ComposeOffsetsKernel, CountHardKernel,
                        CountItemsKernel, CountMarksKernel, CountPositivesKernel, CountPresentKernel<int32_t>,
                        CountPresentKernel<int64_t>, CountTargetsKernel, CountTokensKernel, EdgePairsKernel,
                        ExactDrawKernel, ExcludeKernel, FillEntriesKernel, FillHardKernel, FillItemsKernel,
                        FillTargetsKernel, FillTokensKernel, FirstDrawKernel, HitsKernel, LinkNegativesKernel,
                        ListExclusionsKernel, ListItemsKernel, MaskKernel, MeasureKernel, MeasureListsKernel,
                        OwnNegativesKernel, PlaceMarksKernel, RedrawKernel, SlotsKernel, TreeNegativesKernel>());

/// Those that Defer runs.
using BatchedKernels =
    decltype(DeferredKernelsOf(static_cast<Operator*>(nullptr)) +
             KernelList<CellSpansKernel, CopyKernel<uint8_t>, CopyKernel<uint32_t>, ExpandedLabelsKernel,
                        GatherKernel<uint32_t>, GatherKernel<uint64_t>, GatherRunsKernel, InterleaveKernel,
                        KeepPresentKernel<int32_t>, KeepPresentKernel<int64_t>, LengthsKernel, OffsetsKernel,
                        ProbabilitiesKernel, RebaseKernel, UnitWeightsKernel, WidenIndicesKernel>());

template <class Kernel>
struct KernelLaunch {
  Kernel kernel;
  uint32_t count;
};

}  // namespace serrate
