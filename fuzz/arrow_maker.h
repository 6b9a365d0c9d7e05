#pragma once

#include <fuzzer/FuzzedDataProvider.h>

#include <array>
#include <cstring>
#include <deque>
#include <string>
#include <vector>

#include "formats/arrow/arrow_array.h"
#include "formats/arrow/exact_text.h"

namespace serrate {

/// Makes sound arrays, and then lets the input spoil any part. It owns the buffers, each of which is an allocation of
/// its exact size, so that AddressSanitizer sees both ends.
class ArrowMaker {
 public:
  /// An array that is kept has structs of several fields, and dictionaries of any type.
  ArrowMaker(FuzzedDataProvider& input, bool is_kept) : input_(input), is_kept_(is_kept) {}

  ArrowArray Array(uint32_t length, uint32_t depth = 0) {
    static constexpr std::array kFormats = {"u", "+l", "i", "U", "vu", "+L", "+m", "+w:2", "+w:0", "b", "n", "c",
                                            "C", "s",  "S", "I", "l",  "L",  "e",  "f",    "g",    "z", "Z", "vz"};
    ArrowArray array{.format = Spoils() ? input_.ConsumeRandomLengthString(8) : input_.PickValueInArray(kFormats),
                     .length = length,
                     .first_bit = Below(10)};
    static constexpr std::array kInputFormats = {"+s",     "tss:",     "tsn:",       "tdD",     "tdm",
                                                 "ttm",    "tDu",      "uuid",       "w:3",     "w:0",
                                                 "d:38,0", "d:9,2,32", "d:9,-76,64", "d:38,76", "d:76,5,256"};
    if (!is_kept_ && Below(3) == 1) array.format = input_.PickValueInArray(kInputFormats);
    if (is_kept_ && array.format == "+m") array.format = input_.ConsumeBool() ? "+s" : "w:8";
    if (input_.ConsumeBool()) array.validity = Keep(AnyBytes((array.first_bit + length + 7) / 8));
    const std::string& format = array.format;
    if (format.starts_with('+')) {
      if (depth < kMostDepth) AddLists(array, depth);
    } else if (format == "u" || format == "z" || format == "U" || format == "Z") {
      const uint32_t size_bytes = AddOffsets(array, format == "U" || format == "Z");
      array.buffers.push_back(Keep(AnyBytes(size_bytes)));
    } else if (format.starts_with('v')) {
      AddViews(array);
    } else if (depth < kMostDepth && WidthOf(array) <= sizeof(uint64_t) && Below(3) == 1) {
      AddDictionary(array, is_kept_ ? depth + 1 : kMostDepth);
    } else {
      array.buffers.push_back(
          Keep(AnyBytes(format == "b" ? (array.first_bit + length + 7) / 8 : length * WidthOf(array))));
    }
    if (Spoils() && !array.buffers.empty()) array.buffers.pop_back();
    if (Spoils()) array.first_bit = input_.ConsumeIntegral<uint32_t>();
    // These need no buffer, so a great length would be no lie, only a great deal of work.
    const bool is_free = format.starts_with("+w") || format == "+s" ||
                         ((format == "n" || format.starts_with("w:")) && depth < kMostDepth);
    if (Spoils()) array.length = is_free ? Below(UINT8_MAX) : input_.ConsumeIntegralInRange<uint32_t>(0, kMaxItems);
    return array;
  }

 private:
  using Buffer = std::vector<uint8_t>;

  /// One more than a column may have.
  static constexpr uint32_t kMostDepth = 3;

  static uint32_t WidthOf(const ArrowArray& array) {
    const auto is_one_of = [&](std::string_view formats) { return formats.find(array.format) != formats.npos; };
    if (const std::optional<ExactText> exact = ExactText::Of(array.format)) return exact->width_bytes;
    return is_one_of("cC") ? 1 : is_one_of("sSe") ? 2 : is_one_of("iIf") ? 4 : 8;
  }

  template <class T>
  static void Append(Buffer& buffer, T value, size_t size_bytes = sizeof(T)) {
    buffer.resize(buffer.size() + size_bytes);
    std::memcpy(&buffer[buffer.size() - size_bytes], &value, size_bytes);
  }

  uint32_t Below(uint32_t limit) { return input_.ConsumeIntegralInRange<uint32_t>(0, limit - 1); }
  /// Never once the input has run out.
  bool Spoils() { return Below(32) == 31; }
  uint64_t Spoilt(uint64_t number) {
    return !Spoils() ? number : input_.ConsumeBool() ? Below(64) : input_.ConsumeIntegral<uint64_t>();
  }

  Buffer AnyBytes(size_t size_bytes) {
    Buffer bytes(size_bytes);
    uint8_t next = ~input_.ConsumeIntegral<uint8_t>();
    for (uint8_t& byte : bytes) byte = std::exchange(next, next * 5 + 1);
    return bytes;
  }

  std::span<const uint8_t> Keep(const Buffer& bytes) {
    const size_t size_bytes = bytes.size() - (Spoils() ? std::min<size_t>(bytes.size(), 1 + Below(9)) : 0);
    const size_t misalignment = Spoils() ? Below(8) : 0;
    const std::span<uint8_t> kept = std::span(buffers_.emplace_back(misalignment + size_bytes)).last(size_bytes);
    std::copy_n(bytes.begin(), size_bytes, kept.begin());
    return kept;
  }

  /// Returns the last.
  uint32_t AddOffsets(ArrowArray& array, bool is_large) {
    Buffer offsets;
    uint32_t offset = 0;
    for (uint32_t i = 0; i <= array.length; ++i) Append(offsets, Spoilt(offset += Below(4)), is_large ? 8 : 4);
    array.buffers.push_back(Keep(offsets));
    return offset;
  }

  void AddLists(ArrowArray& array, uint32_t depth) {
    const uint32_t items = array.format == "+s"             ? array.length
                           : array.format.starts_with("+w") ? 2 * array.length
                                                            : AddOffsets(array, array.format == "+L");
    const uint32_t children = Spoils() ? Below(3) : array.format == "+m" || (is_kept_ && array.format == "+s") ? 2 : 1;
    for (uint32_t child = 0; child < children; ++child) array.children.push_back(Array(items, depth + 1));
  }

  void AddViews(ArrowArray& array) {
    constexpr uint32_t kDataBytes = 32;
    Buffer views;
    for (uint32_t i = 0; i < array.length; ++i) {
      const uint32_t size = Below(kDataBytes);
      for (const uint32_t word : {size, i, Below(2), kDataBytes - size}) Append(views, Spoilt(word), 4);
    }
    array.buffers = {Keep(views), Keep(AnyBytes(kDataBytes)), Keep(AnyBytes(kDataBytes))};
  }

  void AddDictionary(ArrowArray& array, uint32_t depth) {
    array.dictionary = std::make_shared<ArrowDictionary>();
    uint32_t entries = 0;
    for (uint32_t parts = Below(4); parts > 0; --parts) {
      const uint32_t length = Below(5);
      std::vector<ArrowArray>& made = array.dictionary->parts;
      made.push_back(made.empty() || input_.ConsumeBool() ? Array(length, depth) : ArrowArray(made.back()));
      entries += std::min(made.back().length, length);
    }
    Buffer indices;
    for (uint32_t i = 0; i < array.length; ++i) Append(indices, Spoilt(Below(std::max(entries, 1U))), WidthOf(array));
    array.buffers.push_back(Keep(indices));
  }

  FuzzedDataProvider& input_;
  const bool is_kept_;
  std::deque<Buffer> buffers_;
};

}  // namespace serrate
