#include "ops/operators.h"

namespace serrate {

Operator::Operator(const Params& params, Constants& constants)
    : AnyOperator(MakeNamed<AnyOperator>(params["op"].text, params, constants)) {}

}  // namespace serrate
