#pragma once

#include <napi.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <vector>

#include "core/error.h"

namespace serrate {

/// The bytes that a typed array views. They are not copied.
std::span<uint8_t> BytesIn(const Napi::Value& typed_array);

/// An Error that holds the code and the numbered place, for TypeScript to name.
Napi::Error ToJs(Napi::Env env, const Error& error);

/// A count or size. Infinity is the largest.
inline uint64_t CountIn(const Napi::Value& number) {
  const double value = number.As<Napi::Number>().DoubleValue();
  return value >= 0x1p64 ? UINT64_MAX : value > 0 ? static_cast<uint64_t>(value) : 0;
}

template <class T>
std::span<const T> ItemsIn(const Napi::Value& typed_array) {
  const std::span<const uint8_t> bytes = BytesIn(typed_array);
  return {reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)};
}

template <class T>
std::vector<T> CopyOf(const Napi::Value& typed_array) {
  const std::span<const T> items = ItemsIn<T>(typed_array);
  return {items.begin(), items.end()};
}

template <class T>
Napi::TypedArrayOf<T> ToTypedArray(Napi::Env env, const std::vector<T>& items) {
  auto array = Napi::TypedArrayOf<T>::New(env, items.size());
  if (!items.empty()) std::memcpy(array.Data(), items.data(), items.size() * sizeof(T));
  return array;
}

template <class Read>
auto ListIn(const Napi::Value& array, const Read& read) {
  std::vector<decltype(read(array))> items;
  if (array.IsUndefined()) return items;
  const auto list = array.As<Napi::Array>();
  const uint32_t length = list.Length();
  items.reserve(length);
  for (uint32_t index = 0; index < length; ++index) items.push_back(read(list.Get(index)));
  return items;
}

template <class T, class Make>
Napi::Array ToArray(Napi::Env env, const std::vector<T>& items, const Make& make) {
  Napi::Array array = Napi::Array::New(env, items.size());
  for (uint32_t index = 0; index < items.size(); ++index) array.Set(index, make(items[index]));
  return array;
}

inline std::string TextIn(const Napi::Value& text) { return text.As<Napi::String>().Utf8Value(); }
inline double NumberIn(const Napi::Value& number) { return number.As<Napi::Number>().DoubleValue(); }
inline uint32_t IndexIn(const Napi::Value& number) { return number.As<Napi::Number>().Uint32Value(); }

/// Reads an options object that TypeScript has validated. An absent field is zero, false or empty.
class Fields {
 public:
  explicit Fields(const Napi::Value& object) : object_(object.As<Napi::Object>()) {}

  Napi::Value operator[](const char* name) const { return object_.Get(name); }
  bool Has(const char* name) const { return !object_.Get(name).IsUndefined(); }
  bool Flag(const char* name) const { return object_.Get(name).ToBoolean(); }
  std::string Text(const char* name) const { return Has(name) ? TextIn(object_.Get(name)) : ""; }
  double Number(const char* name, double absent = 0) const { return Has(name) ? NumberIn(object_.Get(name)) : absent; }
  uint64_t Count(const char* name, uint64_t absent = 0) const {
    return Has(name) ? CountIn(object_.Get(name)) : absent;
  }
  uint32_t Index(const char* name, uint32_t absent = 0) const {
    return Has(name) ? IndexIn(object_.Get(name)) : absent;
  }

  /// The enumerator at the place of the field's text among `names`.
  template <class Enum>
  Enum Choice(const char* name, std::initializer_list<std::string_view> names) const {
    const std::string text = Text(name);
    const auto* found = std::find(names.begin(), names.end(), text);
    if (found == names.end() && !text.empty()) throw Napi::TypeError::New(object_.Env(), "unknown choice " + text);
    return static_cast<Enum>(text.empty() ? 0 : found - names.begin());
  }

 private:
  Napi::Object object_;
};

}  // namespace serrate
