#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/instruction_set.h"

namespace serrate {

/// A small histogram, cheap enough to take of every value. A number's bin is the upper 32 bits of its magnitude, less
/// the fewest low bits that bring the numbers of each sign within kSpan bins of each other. That depends only on the
/// set of numbers, so sketches merge in any order. lib/jobs/profile/sketch.ts merges and reads them.
/// One thread at a time.
class Sketch {
 public:
  /// Takes at most kGroupLeaves numbers, and returns how many are NaN, which it leaves out.
  uint64_t AddGroup(InstructionSet instruction_set, std::span<const double> numbers);
  /// For any number but NaN.
  void Add(double number, uint64_t count);

  uint32_t dropped_bits() const { return dropped_bits_; }
  /// `bin:count` for each bin in use, ascending and with spaces between. A negative number's bin is negative.
  std::string Export() const;

 private:
  static constexpr uint32_t kSpan = 512;
  /// Each sign has kSpan slots, and then one for the numbers outside them.
  static constexpr uint32_t kSideSlots = kSpan + 1;
  static constexpr uint32_t kZeroSlot = 2 * kSideSlots;
  static constexpr uint32_t kNanSlot = kZeroSlot + 1;

  struct Bin {
    uint32_t sign;
    uint32_t number;
    uint64_t count;
  };

  void FindSlots(std::span<const double> numbers, uint32_t* slots) const;
#ifdef SERRATE_HAS_AVX2
  SERRATE_AVX2 void FindSlotsWithAvx2(std::span<const double> numbers, uint32_t* slots) const;
  SERRATE_AVX512 void FindSlotsWithAvx512(std::span<const double> numbers, uint32_t* slots) const;
#endif
  /// By sign, and then by magnitude.
  std::vector<Bin> Bins() const;
  /// Lays the slots out again, to take a bin that lies outside them.
  void Widen(Bin added);

  std::array<uint64_t, kNanSlot + 1> counts_ = {};
  /// For each sign, the bin of its first slot. No number lies in the slots of one that has seen none.
  std::array<uint32_t, 2> first_bins_ = {};
  uint32_t dropped_bits_ = 0;
};

}  // namespace serrate
