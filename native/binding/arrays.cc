#include <algorithm>
#include <bit>
#include <numeric>
#include <vector>

#include "binding/environment.h"
#include "binding/exports.h"
#include "binding/read_arrow.h"
#include "binding/read_field.h"
#include "formats/arrow/packed_rows.h"
#include "formats/debug_text.h"

namespace serrate {
namespace {

Napi::Value BufferToJs(Napi::Env env, const GrowingBuffer& buffer) {
  if (buffer.size() == 0) return env.Undefined();
  auto copy = Napi::ArrayBuffer::New(env, buffer.size());
  std::memcpy(copy.Data(), buffer.data(), buffer.size());
  return copy;
}

Napi::Value ArrayToJs(Napi::Env env, const UnpackedArray& array) {
  const std::vector<Napi::Value> items = {
      Napi::Number::New(env, array.length),
      Napi::Number::New(env, array.null_count),
      BufferToJs(env, array.validity),
      BufferToJs(env, array.offsets),
      BufferToJs(env, array.values),
      BufferToJs(env, array.view_texts),
      ToArray(env, array.children, [&](const UnpackedArray& child) { return ArrayToJs(env, child); })};
  return ToArray(env, items, [](const Napi::Value& item) { return item; });
}

ArrowArray ArrayIn(const Napi::Value& description) { return ArrowBatchReader().ReadArray(description); }

struct PackedColumn {
  ArrowArray type;
  std::span<const uint8_t> bytes;
  uint32_t rows;
};

PackedColumn PackedColumnIn(const Napi::Value& value) {
  const Fields fields(value);
  return {ArrayIn(fields["type"]), BytesIn(fields["bytes"]), fields.Index("rows")};
}

Environment::Make UnpackAll(const std::vector<PackedColumn>& columns) {
  const auto arrays = std::make_shared<std::vector<UnpackedArray>>();
  try {
    for (const auto& [type, bytes, rows] : columns) arrays->push_back(UnpackRows(type, bytes, rows));
  } catch (Error& error) {
    error.input = static_cast<uint32_t>(arrays->size());
    throw;
  }
  return [arrays](Napi::Env env) {
    return ToArray(env, *arrays, [&](const UnpackedArray& array) { return ArrayToJs(env, array); });
  };
}

Napi::Value UnpackNow(const Napi::CallbackInfo& call) { return UnpackAll(ListIn(call[0], PackedColumnIn))(call.Env()); }

Napi::Value UnpackLater(const Napi::CallbackInfo& call) {
  const auto work = [columns = ListIn(call[0], PackedColumnIn)] { return UnpackAll(columns); };
  return Environment::Of(call.Env()).RunAsync(call.Env(), call[0], IndexIn(call[1]), work);
}

Napi::Value CopyArray(const Napi::CallbackInfo& call) {
  try {
    return ArrayToJs(call.Env(), CopyAs(ArrayIn(call[1]), ArrayIn(call[0])));
  } catch (Error& error) {
    error.input = 0;
    throw;
  }
}

template <class T>
std::span<const T> ItemsOrNone(const Fields& fields, const char* name) {
  return fields.Has(name) ? ItemsIn<T>(fields[name]) : std::span<const T>();
}

DebugFeature DebugFeatureIn(const Napi::Value& value) {
  const Fields fields(value);
  return {FieldIn(value), ItemsOrNone<float>(fields, "weights"), ItemsOrNone<int32_t>(fields, "steps"),
          ItemsOrNone<int32_t>(fields, "stepLengths"), fields.Text("stepDelimiter")};
}

Napi::Value MakeDebugText(const Napi::CallbackInfo& call) {
  return ArrayToJs(call.Env(), DebugText(ListIn(call[0], DebugFeatureIn), IndexIn(call[1])));
}

Napi::Value Accumulate(const Napi::CallbackInfo& call) {
  const std::span<uint8_t> bytes = BytesIn(call[0]);
  const std::span counts(reinterpret_cast<uint32_t*>(bytes.data()), bytes.size() / sizeof(uint32_t));
  std::partial_sum(counts.begin(), counts.end(), counts.begin());
  return call[0];
}

Napi::Value LargestId(const Napi::CallbackInfo& call) {
  const auto largest = [](auto ids) { return ids.empty() ? -1 : static_cast<double>(std::ranges::max(ids)); };
  const bool is_int64 = call[0].As<Napi::TypedArray>().TypedArrayType() == napi_bigint64_array;
  return Napi::Number::New(call.Env(),
                           is_int64 ? largest(ItemsIn<int64_t>(call[0])) : largest(ItemsIn<int32_t>(call[0])));
}

/// A hash of a few rows of some columns: enough to see one refilled, at a cost that does not follow its length.
Napi::Value SampleRows(const Napi::CallbackInfo& call) {
  constexpr uint64_t kSampledRows = 8;
  constexpr uint64_t kOddMultiplier = 0x9e3779b97f4a7c15;
  const auto views = call[0].As<Napi::Array>();
  const uint64_t rows = CountIn(call[1]);
  // Nearly every read misses the cache, so all are prefetched first.
  struct Sample {
    const uint8_t* item;
    size_t item_bytes;
    std::span<const uint8_t> text;
    uint64_t bits = 0;
  };
  std::vector<Sample> samples;
  const uint32_t count = views.Length();
  samples.reserve(count * kSampledRows);
  for (uint32_t at = 0; at < count; at += 2) {
    const auto first = views.Get(at).As<Napi::TypedArray>();
    const Napi::Value second = views.Get(at + 1);
    const std::span<const uint8_t> items = BytesIn(first);
    const std::span<const uint8_t> text = second.IsUndefined() ? std::span<uint8_t>() : BytesIn(second);
    const size_t item_bytes = first.ElementSize();
    for (uint64_t step = 0; step < kSampledRows; ++step) {
      // A text's last byte lies before the next row's offset.
      const uint64_t row = step * rows / kSampledRows + (text.empty() ? 0 : 1);
      if ((row + 1) * item_bytes > items.size()) continue;
      samples.push_back({&items[row * item_bytes], item_bytes, text});
      __builtin_prefetch(samples.back().item);
    }
  }
  for (Sample& sample : samples) {
    std::memcpy(&sample.bits, sample.item, sample.item_bytes);
    if (sample.bits - 1 < sample.text.size()) __builtin_prefetch(&sample.text[sample.bits - 1]);
  }
  uint64_t hash = 0;
  const auto add = [&](uint64_t value) { hash = std::rotl((hash ^ value) * kOddMultiplier, 32); };
  for (const Sample& sample : samples) {
    add(sample.bits);
    if (sample.bits - 1 < sample.text.size()) add(sample.text[sample.bits - 1]);
  }
  return Napi::BigInt::New(call.Env(), hash);
}

/// Calls `use` with a typed array's items.
template <class Use>
void VisitNarrowIntegers(const Napi::Value& array, const Use& use) {
  switch (array.As<Napi::TypedArray>().TypedArrayType()) {
    case napi_int8_array:
      return use(ItemsIn<int8_t>(array));
    case napi_uint8_array:
      return use(ItemsIn<uint8_t>(array));
    case napi_int16_array:
      return use(ItemsIn<int16_t>(array));
    case napi_uint16_array:
      return use(ItemsIn<uint16_t>(array));
    case napi_int32_array:
      return use(ItemsIn<int32_t>(array));
    case napi_uint32_array:
      return use(ItemsIn<uint32_t>(array));
    default:
      throw Error(ErrorCode::kBadData, "these numbers cannot be widened. Cast them.");
  }
}

Napi::Value WidenToInt64(const Napi::CallbackInfo& call) {
  Napi::Value result;
  VisitNarrowIntegers(call[0], [&](auto from) {
    auto to = Napi::BigInt64Array::New(call.Env(), from.size(), napi_bigint64_array);
    std::ranges::transform(from, to.Data(), [](auto value) { return static_cast<int64_t>(value); });
    result = to;
  });
  return result;
}

Napi::Value Deinterleave(const Napi::CallbackInfo& call) {
  const std::span<const float> from = ItemsIn<float>(call[0]);
  const size_t rows = IndexIn(call[1]);
  const size_t run = IndexIn(call[2]);
  const size_t stride = IndexIn(call[3]);
  if (rows > 0 && (rows - 1) * stride + run > from.size()) {
    throw Error(ErrorCode::kBadData, "the batch has too few dense values. Write it before it is released.");
  }
  auto to = Napi::Float32Array::New(call.Env(), rows * run);
  for (size_t row = 0; row < rows; ++row) std::copy_n(from.data() + row * stride, run, to.Data() + row * run);
  return to;
}

}  // namespace

void ExportArrays(Napi::Object& exports) {
  Export<UnpackNow>(exports, "unpackRowsNow");
  Export<UnpackLater>(exports, "unpackRows");
  Export<CopyArray>(exports, "copyArray");
  Export<MakeDebugText>(exports, "debugText");
  Export<Accumulate>(exports, "accumulate");
  Export<WidenToInt64>(exports, "widenToInt64");
  Export<Deinterleave>(exports, "deinterleave");
  Export<LargestId>(exports, "largestId");
  Export<SampleRows>(exports, "sampleRows");
}

}  // namespace serrate
