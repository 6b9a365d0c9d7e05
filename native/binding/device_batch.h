#pragma once

#include <napi.h>

#include <memory>

#include "backend/backend.h"

namespace serrate {

/// A buffer, and the backend that can read it, which may outlive its encoder.
struct DeviceBatch {
  std::shared_ptr<Backend> backend;
  std::shared_ptr<DeviceBuffer> buffer;
};

/// With the numbers of its layout, as lib/addon/types.ts declares a DeviceResult.
Napi::Value DeviceBatchToJs(Napi::Env env, DeviceBatch batch, const Napi::Value& layout);

}  // namespace serrate
