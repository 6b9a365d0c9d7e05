#pragma once

#include <string>

#include "ops/constants.h"
#include "ops/key.h"
#include "ops/params.h"

namespace serrate {

inline KeyRule ReadKeyRule(const Params& params, Constants& constants) {
  const std::string& type = params["keyType"].text;
  return {type == "integer" ? KeyType::kInteger
          : type == "auto"  ? KeyType::kAuto
                            : KeyType::kText,
          params.Find("fill") != nullptr, constants.Copy(params.Text("fill"))};
}

}  // namespace serrate
