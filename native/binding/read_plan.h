#pragma once

#include <napi.h>

#include "pipeline/plan.h"

namespace serrate {

Plan PlanIn(const Napi::Value& outputs, const Napi::Value& sampling);

}  // namespace serrate
