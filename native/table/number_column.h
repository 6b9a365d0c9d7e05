#pragma once

#include <cstdint>
#include <vector>

#include "table/table.h"

namespace serrate {

/// A column of any scalar types, as int64 where all its values are written as integers that fit, or else as doubles.
struct NumberColumn {
  bool has_integers = false;
  /// The bits of each row's number, which are 0 where it is missing.
  std::vector<uint64_t> bits;
  std::vector<uint8_t> is_present;

  int64_t IntegerAt(uint32_t row) const { return static_cast<int64_t>(bits[row]); }
  double RealAt(uint32_t row) const { return BitCast<double>(bits[row]); }

  bool AreEqual(uint32_t first, uint32_t second) const {
    return is_present[first] == is_present[second] &&
           (has_integers ? bits[first] == bits[second] : RealAt(first) == RealAt(second));
  }
};

/// Throws at the first value that is neither missing nor a finite number.
NumberColumn ReadNumbers(const TableColumns& source, uint32_t input, uint32_t threads);

}  // namespace serrate
