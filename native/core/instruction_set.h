#pragma once

#include <cstdint>

#ifdef __x86_64__
#define SERRATE_HAS_AVX2 1
/// Compiles one function for AVX2. Whole files are never compiled so: the linker could pick their copy of an inline
/// function for a processor that lacks it.
#define SERRATE_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))
#endif

namespace serrate {

enum class InstructionSet : uint8_t { kPortable, kAvx2 };

inline InstructionSet BestInstructionSet() {
#ifdef SERRATE_HAS_AVX2
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2")) return InstructionSet::kAvx2;
#endif
  return InstructionSet::kPortable;
}

}  // namespace serrate
