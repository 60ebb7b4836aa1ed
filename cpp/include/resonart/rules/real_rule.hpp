// What the rules for real vectors share: a space, and a store of prototypes in it.
#pragma once

#include <cstddef>
#include <utility>

#include "resonart/art/rule.hpp"
#include "resonart/data/spaces.hpp"

namespace resonart {

template <class RuleSpace = DenseSpace>
class RealRule : public RuleBase<typename RuleSpace::Storage> {
   protected:
    explicit RealRule(std::size_t width, NamedArrays arrays = {})
        : RealRule(width, RuleSpace(width).empty_storage(), std::move(arrays)) {}

    RealRule(std::size_t width, typename RuleSpace::Storage empty, NamedArrays arrays)
        : RuleBase<typename RuleSpace::Storage>(width, RuleSpace(width).row_bytes(),
                                                std::move(empty), std::move(arrays)),
          space_(width) {}

    RuleSpace space_;
};

}  // namespace resonart
