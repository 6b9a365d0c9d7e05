#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace serrate {

/// Makes rows shaped like the Criteo click logs, as tab-separated text: a label, 13 heavy-tailed integers, and a hex id
/// for each table, drawn Zipf(1.05). The benchmark's baseline and the manual depend on the bytes that a seed gives.
class CriteoSample {
 public:
  /// At most 64 tables, each of fewer than 2^26 ids. A table's tail is (size + 0.5)^(-1/20). The caller works it out,
  /// as its last bit can decide a draw, and JavaScript's power is the one that defines the sample.
  CriteoSample(int64_t seed, uint64_t rows, std::span<const double> table_tails);

  /// Writes as many whole lines as are sure to fit, and returns their size: 0 after the last row.
  size_t Write(std::span<char> text);

 private:
  double Uniform();
  int32_t DrawInteger(size_t column);
  uint32_t DrawRank(size_t table);
  char* WriteRow(char* text);

  std::array<uint32_t, 4> state_{};
  uint64_t rows_left_;
  /// The constants of rejection-inversion, with a width for each table.
  double tail_end_;
  double surely_inside_;
  std::vector<double> tail_widths_;
};

}  // namespace serrate
