#pragma once

#include <napi.h>

namespace serrate {

/// The calls that choose hardware and fit the work to it. lib/addon/devices.ts describes them.
Napi::Value ListGpus(const Napi::CallbackInfo& call);
Napi::Value OpenBackend(const Napi::CallbackInfo& call);
Napi::Value BlockSizes(const Napi::CallbackInfo& call);

}  // namespace serrate
