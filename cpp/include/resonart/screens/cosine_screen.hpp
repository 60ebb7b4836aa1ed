// The product screen, for unit vectors. Where categories are many and the vigilance is high, a
// second one along a few principal axes does its work, with a fraction of the arithmetic.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <utility>

#include "resonart/screens/product_bound.hpp"

namespace resonart {

template <class Rule>
class CosineScreen : public ProductScreen<Rule> {
    using Full = ProductScreen<Rule>;
    using Bytes = typename Full::Bytes;
    using Input = typename Rule::Input;

   public:
    class Lanes;
    using Full::Full;

    void adapt(const Rule& rule, double vigilance, const Workers& workers) {
        Full::adapt(rule, vigilance, workers);
        const auto& prototypes = rule.prototypes();
        if (prototypes.size() < std::max(next_look_, tuning().fewest_to_project) ||
            vigilance <= 0.0 || rule.width() < kNarrowest || rule.width() > kWidest) {
            return;
        }
        head_.reset();
        if (auto basis = Basis::principal(prototypes, vigilance, rule.kernels(), workers)) {
            const std::size_t columns = basis->columns();
            head_ = Bytes::filled(rule, ProductBound(std::move(*basis)), columns);
        }
        least_demand_ = vigilance;
        next_look_ = 8 * prototypes.size();
    }

    void reserve(const Rule& rule, const Input& input, Category category) {
        Full::reserve(rule, input, category);
        if (head_) {
            head_->reserve(rule, input, category);
        }
    }

    void update(const Rule& rule, Category category) {
        Full::update(rule, category);
        if (head_) {
            head_->update(rule, category);
        }
    }

   private:
    static constexpr std::size_t kNarrowest = 128;
    static constexpr std::size_t kWidest = 4096;

    std::optional<Bytes> head_;
    /// The cosine for which the axes were chosen.
    double least_demand_ = 0.0;
    std::size_t next_look_ = 0;
};

template <class Rule>
class CosineScreen<Rule>::Lanes {
   public:
    template <class InputOf>
    void load(const Rule& /*rule*/, const CosineScreen& /*screen*/, std::size_t count,
              const InputOf& input_of) {
        count_ = count;
        for (std::size_t lane = 0; lane < count; ++lane) {
            inputs_[lane] = &input_of(lane);
        }
        loaded_ = nullptr;
        credit_ = 8 * kByteLanes * kActivation;
    }

    void demand(const Rule& rule, std::size_t lane, double vigilance, double bar) {
        demands_[lane] = std::max(vigilance, bar);
        if (loaded_ != nullptr) {
            lanes_.demand(rule, lane, vigilance, bar);
        }
    }

    template <class Visit>
    void screen(const Rule& rule, const CosineScreen& screen, Category first, Category last,
                const Visit& visit) {
        if (loaded_ == nullptr) {
            const double least = *std::min_element(demands_.data(), demands_.data() + count_);
            use(rule, screen.head_ && least >= screen.least_demand_ ? *screen.head_ : screen);
        } else if (credit_ < 0 && loaded_ != &screen) {
            use(rule, screen);  // These rows are unlike those that chose the axes.
        }
        credit_ += static_cast<std::ptrdiff_t>(count_ * (last - first));
        lanes_.screen(rule, *loaded_, first, last, [&](std::size_t lane, const auto& node) {
            credit_ -= kActivation;
            visit(lane, node);
        });
    }

   private:
    static constexpr auto kActivation = static_cast<std::ptrdiff_t>(kProductsToAnActivation);

    void use(const Rule& rule, const Bytes& bytes) {
        lanes_.load(rule, bytes, count_,
                    [&](std::size_t lane) -> const Input& { return *inputs_[lane]; });
        for (std::size_t lane = 0; lane < count_; ++lane) {
            lanes_.demand(rule, lane, demands_[lane], -kInfinity);
        }
        loaded_ = &bytes;
    }

    typename Bytes::Lanes lanes_;
    const Bytes* loaded_ = nullptr;
    std::array<const Input*, kByteLanes> inputs_{};
    std::array<double, kByteLanes> demands_{};
    std::size_t count_ = 0;
    /// The pairs that were screened, less the cost of those left standing.
    std::ptrdiff_t credit_ = 0;
};

}  // namespace resonart
