#pragma once

#include <variant>

#include "ops/aligned.h"
#include "ops/brackets.h"
#include "ops/bucket_ids.h"
#include "ops/check_shape.h"
#include "ops/choose_rows.h"
#include "ops/cross.h"
#include "ops/dense.h"
#include "ops/event_key.h"
#include "ops/expression/apply.h"
#include "ops/expression/lists.h"
#include "ops/expression/read.h"
#include "ops/expression/result.h"
#include "ops/hash_ids.h"
#include "ops/identity_ids.h"
#include "ops/join.h"
#include "ops/keep_text.h"
#include "ops/labels.h"
#include "ops/pick_values.h"
#include "ops/repeat.h"
#include "ops/sequence.h"
#include "ops/split_values.h"
#include "ops/vocabulary_ids.h"
#include "ops/weights.h"

namespace serrate {

template <IsOperator... Operators>
using OneOf = std::variant<Operators...>;

/// Every operator. All that handles them visits this, so one that lacks a part does not compile.
using AnyOperator =
    OneOf<ApplyOp, BucketsOp, CheckAlignedOp, CheckKeysOp, CheckShapeOp, ChooseRowsOp, ConstantOp, CountStepsOp,
          CrossOp, CutStepsOp, DenseOp, EventKeyOp, FindOp, FloatLabelOp, HashOp, IdentityOp, JoinRowsOp, JoinedOp,
          KeepTextOp, LabelOp, LookupOp, PickValuesOp, ReadBracketsOp, ReadOp, RefuseBracketsOp, RepeatOp, ResultOp,
          SplitStepsOp, SplitTextOp, SplitValuesOp, SplitWeightsOp, SummarizeOp>;

/// A class, so that headers can name it without compiling every operator.
struct Operator : AnyOperator {
  Operator(const Params& params, Constants& constants);
};

/// A fit tallies an operator's input by the rule with which the operator reads it.
template <class Op>
concept ReadsNumbers = std::same_as<decltype(Op::numbers), NumberRule>;

template <class Op>
concept ReadsKeys = std::same_as<decltype(Op::keys), KeyRule>;

}  // namespace serrate
