#pragma once

#include <napi.h>

#include <memory>
#include <vector>

namespace serrate {

/// A share in the memory of an ArrayBuffer, which then outlives a transfer. JavaScript sees no change in the buffer.
/// Drop it on the buffer's thread.
using Pin = std::shared_ptr<void>;

// A Node-API reference keeps a buffer from being collected, but not from being detached and freed. So this is the one
// place that calls V8. The symbols are weak, so that the addon also loads where they are absent.
#if defined(__linux__) && defined(__GLIBCXX__)

/// v8::ArrayBuffer::GetBackingStore. A napi_value has the bits of a v8::Local, which are the method's `this`.
[[gnu::weak, gnu::visibility("default")]] Pin BackingStoreOf(napi_value buffer) __asm__(
    "_ZN2v811ArrayBuffer15GetBackingStoreEv");
/// Never called. Its name is there only if V8's shared_ptr is libstdc++'s, as ours is.
[[gnu::weak, gnu::visibility("default")]] void ArrayBufferFromBackingStore() __asm__(
    "_ZN2v811ArrayBuffer3NewEPNS_7IsolateESt10shared_ptrINS_12BackingStoreEE");

inline bool CanPin() { return &BackingStoreOf != nullptr && &ArrayBufferFromBackingStore != nullptr; }

#else

inline Pin BackingStoreOf(napi_value /*buffer*/) { return nullptr; }
inline bool CanPin() { return false; }

#endif

/// Passes over shared buffers, which are never detached.
inline std::vector<Pin> PinAll(const Napi::Array& buffers) {
  std::vector<Pin> pins;
  const uint32_t count = CanPin() ? buffers.Length() : 0;
  pins.reserve(count);
  for (uint32_t index = 0; index < count; ++index) {
    const Napi::Value buffer = buffers.Get(index);
    if (buffer.IsArrayBuffer()) pins.push_back(BackingStoreOf(buffer));
  }
  return pins;
}

}  // namespace serrate
