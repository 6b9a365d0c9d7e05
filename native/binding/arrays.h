#pragma once

#include <napi.h>

namespace serrate {

/// The calls that make Arrow arrays, which lib/addon/arrow.ts describes.
void ExportArrays(Napi::Object& exports);

}  // namespace serrate
