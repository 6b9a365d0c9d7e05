#include "formats/records/recordio.h"

#include <algorithm>
#include <cmath>
#include <string_view>
#include <type_traits>

#include "formats/records/protobuf.h"

namespace serrate {
namespace {

/// Field numbers in SageMaker's record.proto.
constexpr uint8_t kFeatures = 1;
constexpr uint8_t kLabel = 2;
constexpr uint8_t kName = 1;
constexpr uint8_t kValue = 2;
constexpr uint8_t kFloat32Tensor = 2;
constexpr uint8_t kValues = 1;
constexpr uint8_t kKeys = 2;
constexpr uint8_t kShape = 3;

constexpr std::string_view kTensorName = "values";
constexpr uint32_t kMagic = 0xCED7230A;
/// Readers take the top three bits of a length as flags.
constexpr size_t kMostPayloadBytes = (size_t{1} << 29) - 1;

struct Entry {
  uint64_t key;
  float value;
};

/// Leaves the entries from `first` on ascending, with repeats added up in their order.
void MergeRepeats(std::vector<Entry>& entries, size_t first) {
  std::stable_sort(entries.begin() + static_cast<ptrdiff_t>(first), entries.end(),
                   [](const Entry& a, const Entry& b) { return a.key < b.key; });
  size_t last = first;
  for (size_t at = first + 1; at < entries.size(); ++at) {
    if (entries[at].key == entries[last].key) {
      entries[last].value += entries[at].value;
    } else {
      entries[++last] = entries[at];
    }
  }
  entries.resize(last + 1);
}

void AddEntries(const VectorPart& part, uint64_t first_key, uint32_t row, std::vector<Entry>& entries) {
  const size_t first = entries.size();
  const size_t begin = part.field.Begin(row);
  const size_t end = part.field.End(row);
  part.field.Typed([&]<class T>(const T* values) {
    for (size_t at = begin; at < end; ++at) {
      if constexpr (std::is_same_v<T, float>) {
        entries.push_back({first_key + (at - begin), values[at]});
      } else if (static_cast<uint64_t>(values[at]) < part.size && (part.weights.empty() || at < part.weights.size())) {
        entries.push_back({first_key + values[at], part.weights.empty() ? 1 : part.weights[at]});
      } else {
        throw Error(ErrorCode::kBadData, "id " + std::to_string(values[at]) + " is outside the table of " +
                                             Quoted(part.field.name) + ". Write the batch unchanged.");
      }
    }
  });
  if (part.field.type == LeafType::kFloat32 || end - begin < 2) return;
  MergeRepeats(entries, first);
  if (std::ranges::all_of(std::span(entries).subspan(first), [](Entry entry) { return std::isfinite(entry.value); }))
    return;
  throw Error(ErrorCode::kBadData, "the weights of a repeated id of " + Quoted(part.field.name) +
                                       " add up to more than float32 holds. Scale them down.");
}

size_t MapEntryBytes(size_t tensor_bytes) {
  return FieldBytes(kTensorName.size()) + FieldBytes(FieldBytes(tensor_bytes));
}

void OpenTensor(WireWriter& wire, uint8_t map, size_t tensor_bytes) {
  wire.Open(map, MapEntryBytes(tensor_bytes));
  wire.Text(kName, kTensorName);
  wire.Open(kValue, FieldBytes(tensor_bytes));
  wire.Open(kFloat32Tensor, tensor_bytes);
}

void WriteRecord(WireWriter& wire, std::span<const Entry> entries, uint64_t dimension, std::optional<float> label) {
  size_t keys_bytes = 0;
  for (const Entry& entry : entries) keys_bytes += VarintBytes(entry.key);
  const size_t values_bytes = entries.size() * sizeof(float);
  const size_t tensor_bytes = PackedBytes(values_bytes) + PackedBytes(keys_bytes) + FieldBytes(VarintBytes(dimension));
  const size_t label_bytes = FieldBytes(sizeof(float));
  const size_t payload_bytes =
      FieldBytes(MapEntryBytes(tensor_bytes)) + (label ? FieldBytes(MapEntryBytes(label_bytes)) : 0);
  if (payload_bytes > kMostPayloadBytes)
    throw Error(ErrorCode::kLimit, "a record would pass 512 MiB. Shorten the row.");
  const size_t padded_bytes = RoundUp(payload_bytes, sizeof(uint32_t));
  wire.Reserve(2 * sizeof(uint32_t) + padded_bytes);

  wire.Fixed(kMagic);
  wire.Fixed(static_cast<uint32_t>(payload_bytes));
  OpenTensor(wire, kFeatures, tensor_bytes);
  wire.OpenPacked(kValues, values_bytes);
  for (const Entry& entry : entries) wire.Fixed(entry.value);
  wire.OpenPacked(kKeys, keys_bytes);
  for (const Entry& entry : entries) wire.Varint(entry.key);
  wire.Open(kShape, VarintBytes(dimension));
  wire.Varint(dimension);
  if (label) {
    OpenTensor(wire, kLabel, label_bytes);
    wire.Open(kValues, sizeof(float));
    wire.Fixed(*label);
  }
  for (size_t at = payload_bytes; at < padded_bytes; ++at) wire.Fixed<uint8_t>(0);
}

}  // namespace

size_t WriteRecords(const SparseVectors& vectors, std::span<uint8_t> buffer) {
  for (const VectorPart& part : vectors.parts) part.field.Check(vectors.first_row, vectors.end_row);
  if (vectors.label) vectors.label->Check(vectors.first_row, vectors.end_row);
  WireWriter wire(buffer);
  std::vector<Entry> entries;
  for (uint32_t row = vectors.first_row; row < vectors.end_row; ++row) {
    entries.clear();
    uint64_t dimension = 0;
    for (const VectorPart& part : vectors.parts) {
      AddEntries(part, dimension, row, entries);
      dimension += part.size;
    }
    std::erase_if(entries, [](const Entry& entry) { return entry.value == 0; });
    std::optional<float> label;
    if (vectors.label)
      label = vectors.label->Typed([&](const auto* labels) { return static_cast<float>(labels[row]); });
    WriteRecord(wire, entries, dimension, label);
  }
  return wire.written_bytes();
}

}  // namespace serrate
