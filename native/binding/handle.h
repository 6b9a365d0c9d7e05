#pragma once

#include <napi.h>

#include <memory>
#include <typeinfo>
#include <utility>

#include "core/error.h"

namespace serrate {

/// A share of a native object that JavaScript holds. Work in flight has shares of its own, so dropping is always safe.
struct Handle {
  std::shared_ptr<void> object;
  const std::type_info* type;
};

template <class T>
Napi::Value Wrap(Napi::Env env, std::shared_ptr<T> object) {
  return Napi::External<Handle>::New(env, new Handle{std::move(object), &typeid(T)},
                                     [](Napi::Env, Handle* handle) { delete handle; });
}

template <class T>
bool Holds(const Napi::Value& value) {
  return value.IsExternal() && *value.As<Napi::External<Handle>>().Data()->type == typeid(T);
}

template <class T>
std::shared_ptr<T> Unwrap(const Napi::Value& value) {
  const Handle* handle = value.As<Napi::External<Handle>>().Data();
  if (*handle->type != typeid(T)) throw Napi::TypeError::New(value.Env(), "a handle of the wrong kind was passed");
  if (!handle->object) throw Error(ErrorCode::kBadOption, "the encoder is closed. Load or create it again.");
  return std::static_pointer_cast<T>(handle->object);
}

}  // namespace serrate
