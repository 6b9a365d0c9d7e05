#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "backend/gpu/cell_kernels.h"
#include "backend/gpu/transfer_kernels.h"
#include "graph/assemble.h"
#include "graph/encode.h"
#include "graph/expander.h"

namespace serrate {

/// A driver compiles each kernel of a list, and is told which to run by its place.
template <class... Kernels>
struct KernelList {
  static_assert((std::is_trivially_copyable_v<Kernels> && ...));

  template <class Kernel>
  static constexpr size_t KindOf() {
    static_assert((std::is_same_v<Kernel, Kernels> || ...), "Add the kernel to its list in kernels.h.");
    size_t kind = 0;
    (void)((!std::is_same_v<Kernel, Kernels> && ++kind) && ...);
    return kind;
  }
};

/// Those that ForEach runs.
using SingleKernels =
    KernelList<AddItemsKernel, AlignedKernel, BucketKernel, CheckMapWeightsKernel, ClimbKernel, ComposeIndicesKernel,
               ComposeOffsetsKernel, CountChosenKernel, CountCombinationsKernel, CountHardKernel, CountItemsKernel,
               CountMarksKernel, CountPositivesKernel, CountPresentKernel<int32_t>, CountPresentKernel<int64_t>,
               CountStepsKernel, CountTargetsKernel, CountTokensKernel, CrossKeysKernel, EdgePairsKernel,
               ExactDrawKernel, ExcludeKernel, FillChosenKernel, FillEntriesKernel, FillHardKernel, FillItemsKernel,
               FillTargetsKernel, FillTokensKernel, FirstDrawKernel, HitsKernel, IdentityKernel, KeyKernel<HashBuckets>,
               LinkNegativesKernel, ListExclusionsKernel, ListItemsKernel, LookupKernel, MaskKernel, MeasureKernel,
               MeasureListsKernel, OwnNegativesKernel, PlaceMarksKernel, ReadListsKernel, RedrawKernel,
               RefuseBracketsKernel, SlotsKernel, SplitWeightsKernel, TextSizesKernel, TreeNegativesKernel>;

/// Those that Defer runs.
using BatchedKernels =
    KernelList<BucketKernel, CellSpansKernel, CopyKernel<uint8_t>, CopyKernel<uint32_t>, CopyTextKernel,
               ExpandedLabelsKernel, GatherKernel<uint32_t>, GatherKernel<uint64_t>, GatherRunsKernel, IdentityKernel,
               InterleaveKernel, KeepPresentKernel<int32_t>, KeepPresentKernel<int64_t>, KeyKernel<HashBuckets>,
               LabelKernel, LengthsKernel, LookupKernel, NumberKernel, OffsetsKernel, ProbabilitiesKernel, RebaseKernel,
               UnitWeightsKernel, WidenIndicesKernel>;

template <class Kernel>
struct KernelLaunch {
  Kernel kernel;
  uint32_t count;
};

}  // namespace serrate
