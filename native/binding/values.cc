#include "binding/values.h"

#include <array>

namespace serrate {

std::span<uint8_t> BytesIn(const Napi::Value& typed_array) {
  constexpr std::array<size_t, 12> kItemBytes = {1, 1, 1, 2, 2, 4, 4, 4, 8, 8, 8, 2};  // By napi_typedarray_type.
  napi_typedarray_type type = napi_uint8_array;
  size_t length = 0;
  void* data = nullptr;
  if (napi_get_typedarray_info(typed_array.Env(), typed_array, &type, &length, &data, nullptr, nullptr) != napi_ok) {
    throw Napi::Error::New(typed_array.Env());
  }
  return {static_cast<uint8_t*>(data), data == nullptr ? 0 : length * kItemBytes.at(type)};
}

Napi::Error ToJs(Napi::Env env, const Error& error) {
  constexpr std::array kCodes = {"BAD_SPEC", "BAD_OPTION", "BAD_DATA", "IO", "DEVICE", "LIMIT", "INCOMPATIBLE"};
  Napi::Error thrown = Napi::Error::New(env, error.message);
  thrown.Set("nativeCode", kCodes[static_cast<size_t>(error.code)]);
  const auto set = [&](const char* name, const auto& number) {
    if (number) thrown.Set(name, static_cast<double>(*number));
  };
  set("split", error.split);
  set("line", error.line);
  set("row", error.row);
  set("input", error.input);
  set("cell", error.cell);
  return thrown;
}

}  // namespace serrate
