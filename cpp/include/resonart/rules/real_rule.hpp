// What the rules for real vectors share: a space, and a store of prototypes in it.
#pragma once

#include <cstddef>
#include <utility>

#include "resonart/node.hpp"
#include "resonart/spaces.hpp"

namespace resonart {

/// `Rule` derives from this, and adds encode, activate and learn.
template <class Rule, class RuleSpace = DenseSpace>
class RealRule {
   public:
    using Choice = double;
    using Storage = typename RuleSpace::Storage;
    static constexpr Domain kDomain = Domain::kReal;
    static constexpr bool kPrototypesOnlyShrink = false;
    static constexpr double kLeastMatch = -kInfinity;

    [[nodiscard]] std::size_t width() const { return space_.width(); }
    [[nodiscard]] std::size_t row_bytes() const { return space_.row_bytes(); }
    [[nodiscard]] const Kernels& kernels() const { return space_.kernels(); }
    [[nodiscard]] const Storage& prototypes() const { return prototypes_; }

    [[nodiscard]] Rule with_prototypes(Storage prototypes) const {
        Rule rule = static_cast<const Rule&>(*this);
        static_cast<RealRule&>(rule).prototypes_ = std::move(prototypes);
        return rule;
    }

   protected:
    explicit RealRule(std::size_t width) : space_(width), prototypes_(space_.empty_storage()) {}
    RealRule(std::size_t width, std::size_t extra_columns)
        : space_(width), prototypes_(width, extra_columns) {}

    RuleSpace space_;
    Storage prototypes_;
};

}  // namespace resonart
