// The two keys by which events are sorted into histories.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "ops/expression/calendar.h"
#include "ops/key.h"
#include "ops/operator.h"
#include "ops/split.h"

namespace serrate {

/// A time in any unit. A double would merge nanoseconds, and integers past 2^53.
struct ExactTime {
  static constexpr uint64_t kOne = 10'000'000'000'000'000'000U;

  bool negative = false;
  uint64_t whole = 0;
  /// In parts of kOne.
  uint64_t fraction = 0;
};

SERRATE_HOST_DEVICE inline Outcome ToExactTime(Decimal number, ExactTime& time) {
  // No digit is left after this many shifts.
  constexpr int32_t kMostPlaces = 40;
  if (number.rounded && number.exponent > 0) return Outcome::kOutOfRange;
  time = {number.negative, number.digits};
  for (int32_t place = 0; place < -number.exponent && place < kMostPlaces; ++place) {
    time.fraction = time.fraction / 10 + time.whole % 10 * (ExactTime::kOne / 10);
    time.whole /= 10;
  }
  for (; number.exponent > 0 && time.whole != 0; --number.exponent, time.whole *= 10) {
    if (time.whole > UINT64_MAX / 10) return Outcome::kOutOfRange;
  }
  return Outcome::kOk;
}

SERRATE_HOST_DEVICE inline ExactTime ExactTimeOf(Instant instant) {
  // An instant's fraction has up to 15 digits, which rounding gives back.
  // NOLINTNEXTLINE(bugprone-incorrect-roundings)
  const uint64_t fraction = static_cast<uint64_t>(instant.fraction * 1e15 + 0.5) * 10'000;
  const Integer seconds = IntegerOf(instant.seconds);
  if (!seconds.negative || fraction == 0) return {seconds.negative, seconds.magnitude, fraction};
  return {true, seconds.magnitude - 1, ExactTime::kOne - fraction};
}

SERRATE_HOST_DEVICE inline Outcome ReadExactTime(const Value& value, DecimalMark mark, ExactTime& time) {
  if (value.kind == Value::kMissing) return Outcome::kMissing;
  if (value.kind == Value::kInteger) time = {value.integer.negative, value.integer.magnitude};
  if (value.kind == Value::kReal) {
    const double size = Magnitude(value.real);
    if (size >= 0x1p64) return Outcome::kOutOfRange;
    const auto whole = static_cast<uint64_t>(size);
    time = {value.real < 0, whole, static_cast<uint64_t>((size - static_cast<double>(whole)) * 1e19)};
  }
  if (value.kind != Value::kText) return Outcome::kOk;
  Decimal number;
  const Outcome outcome = ParseDecimal(value.text, mark, number);
  if (outcome == Outcome::kOk) return ToExactTime(number, time);
  Instant instant;
  if (!ParseIsoTime(value.text, instant)) return outcome;
  time = ExactTimeOf(instant);
  return Outcome::kOk;
}

/// Few bytes that sort as the times do, and are equal where those are: the sign and size of the floor, the floor, and
/// any fraction.
SERRATE_HOST_DEVICE inline Bytes SortableTime(ExactTime time, KeyBuffer& buffer) {
  constexpr uint32_t kZero = 0x80;
  const bool is_negative = time.negative && (time.whole != 0 || time.fraction != 0);
  if (is_negative && time.fraction == 0) --time.whole;
  if (is_negative && time.fraction != 0) time.fraction = ExactTime::kOne - time.fraction;
  uint32_t width = 0;
  for (uint64_t rest = time.whole; rest != 0; rest >>= 8) ++width;
  uint32_t size = 0;
  buffer[size++] = static_cast<uint8_t>(is_negative ? kZero - 1 - width : kZero + width);
  while (width-- > 0) buffer[size++] = static_cast<uint8_t>((is_negative ? ~time.whole : time.whole) >> (8 * width));
  for (; time.fraction != 0; time.fraction <<= 8) buffer[size++] = static_cast<uint8_t>(time.fraction >> 56);
  return {buffer.data(), size};
}

/// With no `bytes`, puts each key's size in `offsets`. With them, writes each at its offset.
struct EventKeysKernel {
  Leaves leaves;
  Faults faults;
  bool is_time;
  uint32_t* offsets;
  uint8_t* bytes;

  SERRATE_HOST_DEVICE void operator()(uint32_t leaf) const {
    KeyBuffer buffer;
    Bytes key;
    ExactTime time;
    const Outcome outcome = is_time ? ReadExactTime(ValueAt(leaves, leaf), leaves.decimal, time)
                                    : KeyRule{.type = KeyType::kAuto}.Read(leaves, leaf, buffer, key);
    if (outcome != Outcome::kOk) faults.Raise(leaf, outcome, ValueAt(leaves, leaf));
    if (is_time) key = SortableTime(time, buffer);
    if (bytes == nullptr) offsets[leaf] = key.size;
    if (bytes != nullptr && key.size > 0) memcpy(bytes + offsets[leaf], key.data, key.size);
  }
};

/// A text column of each user's key, or of each time's sortable bytes. A missing value makes a bad row.
struct EventKeyOp : ShapingOperator {
  static constexpr std::string_view kName = "eventKey";
  using SingleKernels = KernelList<EventKeysKernel>;

  EventKeyOp(const Params& params, Constants& /*constants*/) : is_time(params["of"].text == "time") {}

  template <Executor E>
  void Run(const NodeRun<E>& run) const {
    E& executor = run.executor;
    Leaves& leaves = run.column.leaves;
    const uint32_t count = leaves.count;
    auto* offsets = Scratch<uint32_t>(executor, count + 1);
    const EventKeysKernel sizes{leaves, run.LeafFaults(), is_time, offsets, nullptr};
    executor.ForEach(count, sizes);
    ScanItems(executor, offsets, count, [=, &executor, &leaves](uint32_t size_bytes) {
      EventKeysKernel keys = sizes;
      keys.bytes = Scratch<uint8_t>(executor, size_bytes + 1);
      executor.ForEach(count, keys);
      leaves = SpansOf({.data = keys.bytes, .end_byte = size_bytes}, offsets, offsets + 1, count);
    });
  }

  std::string Describe(const Fault& fault, const std::string& /*name*/) const {
    const std::string shown = Show(fault.value);
    if (fault.outcome == Outcome::kMissing) {
      return std::string("the event has no ") + (is_time ? "time" : "user") + ". Correct the row.";
    }
    if (!is_time) return shown + " is no exact integer, so it names no user. Store ids as integers or text.";
    if (fault.outcome == Outcome::kOutOfRange) return shown + " is too large for a time. Correct the row.";
    if (fault.outcome == Outcome::kAmbiguousComma) return DescribeValue(fault);
    return shown + " is not a time. Write a number, or ISO 8601 such as 2024-01-31T12:00:00Z.";
  }

  bool is_time;
};

}  // namespace serrate
