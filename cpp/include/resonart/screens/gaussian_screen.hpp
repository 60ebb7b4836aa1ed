// The screen for Gaussian categories: the quadratic form in floats, with one row to a lane.
//
// With r = 1 / deviation, rounding moves each (x - m) r by 2^-22 (|x - m| + |m|) r at most. So the
// true q is at least the floats' less a small share of it, and less a slack that goes by |m r|.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include "resonart/data/table.hpp"
#include "resonart/screens/in_lanes.hpp"
#include "resonart/screens/screen.hpp"

namespace resonart {

template <class Rule>
class GaussianScreen : public NoScreen<Rule> {
    using Input = typename Rule::Input;

   public:
    class Lanes;
    template <class Sink>
    using Loop = InLanes<Rule, Sink>;
    static constexpr bool kHasLanes = true;
    static constexpr bool kPrunes = true;

    explicit GaussianScreen(const Rule& rule)
        : NoScreen<Rule>(rule), terms_((2 * rule.width()) + 2) {
        expect(&requirements);
    }

    static std::size_t lanes() { return kByteLanes; }
    static std::size_t block_rows(Category /*categories*/, std::size_t threads) {
        return kByteLanes * threads;
    }
    static bool screens_ahead(Category categories) { return categories >= 32; }
    static bool is_small(Category categories) { return categories < 256; }

    void reserve(const Rule& /*rule*/, const Input& /*input*/, Category /*category*/) {
        terms_.reserve(1);
    }

    void update(const Rule& rule, Category category) {
        float* terms = category == terms_.size() ? terms_.append() : terms_[category];
        double spread = 0.0;
        for (std::size_t feature = 0; feature < rule.width(); ++feature) {
            const double mean = rule.prototypes()[category][feature];
            terms[2 + (2 * feature)] = static_cast<float>(mean);
            terms[3 + (2 * feature)] =
                std::sqrt(static_cast<float>(rule.precisions(category)[feature]));
            spread += mean * mean * rule.precisions(category)[feature];
        }
        terms[0] = static_cast<float>((2.0 * rule.height(category)) +
                                      (1e-5 * (1.0 + std::abs(rule.height(category)))));
        terms[1] = static_cast<float>(1e-9 * spread);
    }

    template <class Sink>
    void scan(const Rule& rule, const Input& input, Sink& sink) const {
        for (Category category = sink.first(); category < terms_.size(); ++category) {
            sink.offer(rule.bound(category, rule.quadratic(input, category)));
        }
    }

   private:
    static void requirements(const Rule& rule, const Input& input, Category category) {
        expect<const double*>(rule.precisions(category));
        // A category's choice at its own mean.
        expect<double>(rule.height(category));
        expect<double>(rule.quadratic(input, category));
        expect<double>(rule.largest_quadratic(/*vigilance=*/0.0));
        expect<Node<double>>(rule.bound(category, /*least_quadratic=*/0.0));
    }

    /// For each category: twice its height, its slack, and then each feature's m and r.
    Table<float> terms_;
};

template <class Rule>
class GaussianScreen<Rule>::Lanes {
   public:
    template <class InputOf>
    void load(const Rule& rule, const GaussianScreen& /*screen*/, std::size_t count,
              const InputOf& input_of) {
        values_.assign(rule.width() * kByteLanes, 0.0F);
        largest_.fill(-1.0F);  // No spare lane passes.
        for (std::size_t lane = 0; lane < count; ++lane) {
            for (std::size_t feature = 0; feature < rule.width(); ++feature) {
                values_[(feature * kByteLanes) + lane] =
                    static_cast<float>(input_of(lane)[feature]);
            }
        }
    }

    void demand(const Rule& rule, std::size_t lane, double vigilance, double bar) {
        largest_[lane] = static_cast<float>(rule.largest_quadratic(vigilance));
        bars_[lane] = static_cast<float>((2.0 * bar) - (1e-5 * std::abs(bar)));
    }

    template <class Visit>
    void screen(const Rule& rule, const GaussianScreen& screen, Category first, Category last,
                const Visit& visit) {
        auto report = [&](Category category, std::uint32_t lane, std::int32_t bits) {
            float least = 0.0F;
            std::memcpy(&least, &bits, sizeof least);
            visit(lane, rule.bound(category, least));
        };
        const GaussianLanes view{values_.data(), rule.width(), largest_.data(), bars_.data()};
        rule.kernels().screen_gaussians(view, screen.terms_[0], screen.terms_.stride(), first, last,
                                        report_to(report));
    }

   private:
    AlignedVector<float> values_;
    std::array<float, kByteLanes> largest_{};
    std::array<float, kByteLanes> bars_{};
};

}  // namespace resonart
