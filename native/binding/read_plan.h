#pragma once

#include <napi.h>

#include "pipeline/plan.h"

namespace serrate {

Plan PlanIn(const Napi::Value& value);

}  // namespace serrate
