#include "formats/parquet/value_decoder.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <string>

namespace serrate::parquet {
namespace {

/// Keys are mostly this short, and a copy of a known size is one instruction.
constexpr size_t kShortBytes = 16;

/// Both must be followed by slack.
void CopyPadded(uint8_t* to, const uint8_t* from, size_t size) {
  size <= kShortBytes ? std::memcpy(to, from, kShortBytes) : std::memcpy(to, from, size);
}

template <class T>
void Gather(const uint8_t* entries, std::span<const uint32_t> indices, uint8_t* to) {
  for (size_t at = 0; at < indices.size(); ++at) {
    std::memcpy(to + at * sizeof(T), entries + indices[at] * sizeof(T), sizeof(T));
  }
}

void AppendEntries(const Values& entries, std::span<const uint32_t> indices, Values& to, uint32_t most_bytes) {
  const auto* starts = reinterpret_cast<const uint32_t*>(entries.offsets.data());
  uint32_t* ends = to.offsets.Extend<uint32_t>(indices.size());
  uint64_t end = to.bytes.size();
  for (size_t at = 0; at < indices.size(); ++at) {
    end += starts[indices[at] + 1] - starts[indices[at]];
    ends[at] = static_cast<uint32_t>(end);
  }
  RequireRoom(end, most_bytes);
  uint8_t* out = to.bytes.Extend(end - to.bytes.size());
  for (const uint32_t index : indices) {
    CopyPadded(out, entries.bytes.data() + starts[index], starts[index + 1] - starts[index]);
    out += starts[index + 1] - starts[index];
  }
}

bool Suits(Encoding encoding, PhysicalType type) {
  const bool is_boolean = type == PhysicalType::kBoolean;
  switch (encoding) {
    case Encoding::kPlain:
    case Encoding::kPlainDictionary:
    case Encoding::kRleDictionary:
      return true;
    case Encoding::kRle:
      return is_boolean;
    case Encoding::kDeltaBinaryPacked:
      return type == PhysicalType::kInt32 || type == PhysicalType::kInt64;
    case Encoding::kDeltaLengthByteArray:
    case Encoding::kDeltaByteArray:
      return type == PhysicalType::kByteArray || type == PhysicalType::kFixedByteArray;
    case Encoding::kByteStreamSplit:
      return !is_boolean && type != PhysicalType::kByteArray;
    case Encoding::kBitPacked:
      break;
  }
  return false;
}

}  // namespace

void RequireRoom(uint64_t size_bytes, uint32_t most_bytes) {
  if (size_bytes <= most_bytes) return;
  throw Error(ErrorCode::kLimit,
              "a few thousand rows of this Parquet column take over 1 GiB. Write the file with smaller row groups.");
}

void Values::Clear() {
  count = 0;
  dictionary.reset();
  for (GrowingBuffer* buffer : {&bytes, &offsets, &indices}) buffer->Clear();
  offsets.AppendValue<uint32_t>(0);
}

void Values::ExpandIndices(uint32_t most_bytes) {
  if (!dictionary) return;
  AppendEntries(dictionary->values, {reinterpret_cast<const uint32_t*>(indices.data()), count}, *this, most_bytes);
  dictionary.reset();
}

void ValueDecoder::SetDictionary(Encoding encoding, std::span<const uint8_t> bytes, uint32_t count) {
  // Far above those that JavaScript's dictionaries are given.
  static std::atomic<uint64_t> next_id = uint64_t{1} << 63;
  RequireValid(!dictionary_ && (encoding == Encoding::kPlain || encoding == Encoding::kPlainDictionary) &&
                   count <= bytes.size() * 8,
               "a dictionary page is malformed");
  const auto dictionary = std::make_shared<Dictionary>();
  Values& values = dictionary->values;
  values.Clear();
  StartPage(Encoding::kPlain, bytes);
  Decode(count, values);
  dictionary_ = dictionary;
  if (leaf_.width > 0) return;
  const auto* starts = reinterpret_cast<const uint32_t*>(values.offsets.data());
  uint32_t longest_bytes = 0;
  for (size_t at = 0; at < count; ++at) longest_bytes = std::max(longest_bytes, starts[at + 1] - starts[at]);
  dictionary->longest_bytes = longest_bytes;
  dictionary->id = next_id++;
  dictionary->parts = {
      {.format = leaf_.format, .length = count, .buffers = {values.offsets.bytes(), values.bytes.bytes()}}};
}

void ValueDecoder::StartPage(Encoding encoding, std::span<const uint8_t> bytes) {
  encoding_ = encoding == Encoding::kPlainDictionary ? Encoding::kRleDictionary : encoding;
  cursor_ = ByteCursor(bytes);
  decoded_ = 0;
  previous_.clear();
}

void ValueDecoder::ReadPageHead() {
  if (!Suits(encoding_, leaf_.physical)) {
    throw Error(ErrorCode::kBadData, "a Parquet page has encoding " + std::to_string(static_cast<int>(encoding_)) +
                                         ", which is not supported for its type. Write the file with PLAIN.");
  }
  if (encoding_ == Encoding::kRleDictionary) {
    RequireValid(dictionary_ != nullptr, "a column has no dictionary");
    const auto bits = cursor_.TakeValue<uint8_t>();
    runs_ = HybridDecoder(cursor_.rest(), bits);
  } else if (encoding_ == Encoding::kRle) {
    runs_ = HybridDecoder(cursor_.Take(cursor_.TakeValue<uint32_t>()), 1);
  } else if (leaf_.physical == PhysicalType::kBoolean) {
    runs_ = HybridDecoder::OfPacked(cursor_.rest(), 1);
  } else if (encoding_ >= Encoding::kDeltaBinaryPacked && encoding_ <= Encoding::kDeltaByteArray) {
    const bool has_prefixes = encoding_ == Encoding::kDeltaByteArray;
    if (has_prefixes) prefix_lengths_ = DeltaDecoder(cursor_.rest());
    deltas_ = DeltaDecoder(has_prefixes ? prefix_lengths_.BytesAfter() : cursor_.rest());
    if (encoding_ != Encoding::kDeltaBinaryPacked) cursor_ = ByteCursor(deltas_.BytesAfter());
  }
}

void ValueDecoder::Decode(uint32_t count, Values& to) {
  if (count == 0) return;
  if (decoded_ == 0) ReadPageHead();
  RequireRoom((uint64_t{to.count} + count) * (leaf_.width > 0 ? leaf_.width : sizeof(uint32_t)), most_bytes_);
  leaf_.width > 0 ? DecodeFixed(count, to.bytes.Extend(size_t{count} * leaf_.width)) : DecodeArrays(count, to);
  to.count += count;
  decoded_ += count;
}

void ValueDecoder::DecodeIndices(uint32_t count, uint32_t* to) {
  runs_.Decode(to, count);
  const uint32_t entries = dictionary_->values.count;
  uint32_t outside = 0;
  for (size_t at = 0; at < count; ++at) outside |= to[at] >= entries ? 1 : 0;
  RequireValid(outside == 0, "an index lies outside its dictionary");
}

template <class Use>
void ValueDecoder::DecodeDeltaArrays(uint32_t count, const Use& use) {
  numbers_.assign(size_t{2} * count, 0);
  deltas_.Decode(numbers_.data(), count);
  if (encoding_ == Encoding::kDeltaByteArray) prefix_lengths_.Decode(numbers_.data() + count, count);
  for (size_t at = 0; at < count; ++at) {
    const std::span<const uint8_t> suffix = cursor_.Take(numbers_[at]);
    if (encoding_ != Encoding::kDeltaByteArray) {
      use(suffix);
      continue;
    }
    RequireValid(numbers_[count + at] <= previous_.size(), "a prefix is longer than the value before it");
    previous_.resize(numbers_[count + at]);
    previous_.insert(previous_.end(), suffix.begin(), suffix.end());
    use(previous_);
  }
}

void ValueDecoder::DecodeFixed(uint32_t count, uint8_t* to) {
  const size_t width = leaf_.width;
  if (encoding_ == Encoding::kRleDictionary) {
    numbers_.resize(count);
    DecodeIndices(count, numbers_.data());
    const uint8_t* entries = dictionary_->values.bytes.data();
    if (width == sizeof(uint32_t)) return Gather<uint32_t>(entries, numbers_, to);
    if (width == sizeof(uint64_t)) return Gather<uint64_t>(entries, numbers_, to);
    for (size_t at = 0; at < count; ++at) CopyPadded(to + at * width, entries + numbers_[at] * width, width);
  } else if (leaf_.physical == PhysicalType::kBoolean) {
    runs_.Decode(to, count);
  } else if (encoding_ == Encoding::kPlain) {
    std::memcpy(to, cursor_.Take(count * width).data(), count * width);
  } else if (encoding_ == Encoding::kDeltaBinaryPacked) {
    width == sizeof(uint32_t) ? deltas_.Decode(reinterpret_cast<uint32_t*>(to), count)
                              : deltas_.Decode(reinterpret_cast<uint64_t*>(to), count);
  } else if (encoding_ == Encoding::kByteStreamSplit) {
    const size_t stream_bytes = cursor_.rest().size() / width;
    RequireValid(cursor_.rest().size() % width == 0 && decoded_ + count <= stream_bytes, "a page has too few values");
    for (size_t byte = 0; byte < width; ++byte) {
      const uint8_t* stream = cursor_.rest().data() + byte * stream_bytes + decoded_;
      for (size_t at = 0; at < count; ++at) to[at * width + byte] = stream[at];
    }
  } else {
    DecodeDeltaArrays(count, [&](std::span<const uint8_t> value) {
      RequireValid(value.size() == width, "a value is not of its column's length");
      to = std::ranges::copy(value, to).out;
    });
  }
}

void ValueDecoder::DecodeArrays(uint32_t count, Values& to) {
  if (encoding_ == Encoding::kRleDictionary) {
    if (to.count == 0) to.dictionary = dictionary_;
    if (to.dictionary) return DecodeIndices(count, to.indices.Extend<uint32_t>(count));
    numbers_.resize(count);
    DecodeIndices(count, numbers_.data());
    return AppendEntries(dictionary_->values, numbers_, to, most_bytes_);
  }
  to.ExpandIndices(most_bytes_);
  if (encoding_ == Encoding::kPlain) return DecodePlainArrays(count, to);
  DecodeDeltaArrays(count, [&](std::span<const uint8_t> value) {
    RequireRoom(to.bytes.size() + value.size(), most_bytes_);
    to.bytes.Append(value.data(), value.size());
    to.offsets.AppendValue(static_cast<uint32_t>(to.bytes.size()));
  });
}

// Each value follows its size, so finding one waits for the load of the last. Keys mostly have one size, and there a
// branch that guesses so lets the loads overlap.
void ValueDecoder::DecodePlainArrays(uint32_t count, Values& to) {
  constexpr size_t kSizeBytes = sizeof(uint32_t);
  const std::span<const uint8_t> page = cursor_.rest();
  uint32_t* const ends = to.offsets.Extend<uint32_t>(count);
  const auto first = static_cast<uint32_t>(to.bytes.size());
  RequireValid(count <= page.size() / kSizeBytes, "a page has too few values");
  const size_t usual = LoadUnaligned<uint32_t>(page.data());
  const size_t most_even = std::min<size_t>(count, page.size() / (kSizeBytes + usual));
  size_t even = 0;
  while (even < most_even && LoadUnaligned<uint32_t>(&page[even * (kSizeBytes + usual)]) == usual) ++even;
  for (size_t at = 0; at < even; ++at) ends[at] = static_cast<uint32_t>(first + (at + 1) * usual);
  size_t size_bytes = even * usual;
  for (size_t at = even; at < count; ++at) {
    RequireValid(size_bytes + (at + 1) * kSizeBytes <= page.size(), "a page has too few values");
    size_bytes += LoadUnaligned<uint32_t>(&page[size_bytes + at * kSizeBytes]);
    ends[at] = static_cast<uint32_t>(first + size_bytes);
  }
  const uint8_t* from = cursor_.Take(size_bytes + count * kSizeBytes).data();
  RequireRoom(first + size_bytes, most_bytes_);
  uint8_t* const out = to.bytes.Extend(size_bytes) - first;
  for (size_t at = 0, begin = first; at < count; begin = ends[at++]) {
    CopyPadded(out + begin, from + (at + 1) * kSizeBytes + (begin - first), ends[at] - begin);
  }
}

}  // namespace serrate::parquet
