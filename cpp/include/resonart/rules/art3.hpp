// ART3 as a clusterer. The paper's circuit decides which node is tried next. The rest is ours,
// since the paper simulates no learning and its search need not end: docs/theory.md lists it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <vector>

#include "resonart/rules/art2a.hpp"
#include "resonart/rules/art3_circuit.hpp"
#include "resonart/screens/recognition_field.hpp"
#include "resonart/screens/screen.hpp"

namespace resonart {

/// Encodes and learns as ART2-A does: a unit prototype is the direction of both weight sets.
class Art3 : public Art2ALearning<DenseSpace> {
   public:
    using Screen = NoScreen<Art3>;
    /// The feature field's code: the paper's gain, with noise already suppressed before it.
    static constexpr art3::Code kFeatureCode{0.0, 0.3, 0.0, false};

    explicit Art3(std::size_t width, double learning_rate = 0.1, double noise_threshold = 0.0,
                  std::size_t max_steps = 100)
        : Art2ALearning(width, learning_rate, noise_threshold), max_steps_(max_steps) {}

    [[nodiscard]] std::size_t max_steps() const { return max_steps_; }

    /// Transmitter cannot be negative, so each feature has an on and an off channel.
    [[nodiscard]] Vector signals(DenseSpace::View unit_vector, double gain = 1.0) const {
        Vector channels(Table<double>::padded(2 * width()));
        for (std::size_t feature = 0; feature < width(); ++feature) {
            channels[feature] = gain * kFeatureCode(unit_vector.data[feature]);
            channels[width() + feature] = gain * kFeatureCode(-unit_vector.data[feature]);
        }
        return channels;
    }

    /// The match is the feature field's, once all of the node's top-down transmitter is bound.
    [[nodiscard]] Node<double> activate(const Input& input, Category category) const {
        art3::Field features(2 * width(), kFeatureCode);
        const DenseSpace& channels = features.space();
        Vector from_below = signals(input);
        const Vector from_above = signals(prototypes_[category], art3::kTopDownGain);
        for (int sweep = 0; sweep < art3::kSweeps; ++sweep) {
            features.sweep(from_below, from_above);
        }
        const double choice = channels.dot(from_below, signals(prototypes_[category]));
        // Without the paper's p3, which would keep a perfect match from 1.
        Vector& settled = features.y[1];
        channels.normalise(from_below);
        channels.normalise(settled);
        channels.blend(0.5, from_below, 0.5, settled, settled);
        return {choice, channels.snap_to_one(channels.length(settled)), category};
    }

   private:
    std::size_t max_steps_;
};

/// Nothing holds a reset node off but its depleted transmitter, so it may win again.
template <>
class RecognitionField<Art3> {
   public:
    static constexpr bool kGoesByChoice = false;

    RecognitionField(const LongTermMemory<Art3>& memory, const Vector& input,
                     Shortlist<double>& /*unused*/)
        : rule_(memory.rule()),
          input_(input),
          signal_(rule_.signals(input)),
          was_tried_(memory.size()),
          nodes_(std::max<std::size_t>(memory.size() + 1, kFewestNodes)),
          circuit_({bottom_up()}, {Art3::kFeatureCode, art3::Code::compressed(nodes_)}) {}

    std::optional<Node<double>> highest_choice(double /*vigilance*/) {
        if (std::find(was_tried_.begin(), was_tried_.end(), false) == was_tried_.end()) {
            return std::nullopt;
        }
        std::optional<Category> winner;
        while (!winner && steps_ < rule_.max_steps()) {
            step(false);
            winner = active_node();
        }
        if (!winner) {
            winner = best_untried();
        }
        was_tried_[*winner] = true;
        return rule_.activate(input_, *winner);
    }

    void reset() {
        // The mismatch takes a step to reach the feature field, and transmitter drains meanwhile.
        for (const bool is_reset : {false, true}) {
            if (steps_ < rule_.max_steps()) {
                step(is_reset);
            }
        }
    }

   private:
    /// As in the paper's simulations, the field has idle nodes whose weights are too small to win.
    static constexpr std::size_t kFewestNodes = 20;
    static constexpr double kIdleWeight = 0.001;

    [[nodiscard]] art3::Weights bottom_up() const {
        art3::Weights z(2 * rule_.width(), std::vector<double>(nodes_, kIdleWeight));
        for (Category category = 0; category < was_tried_.size(); ++category) {
            stop_if_cancelled();
            const Vector weights = rule_.signals(rule_.prototypes()[category]);
            for (std::size_t channel = 0; channel < z.size(); ++channel) {
                z[channel][category] = weights[channel];
            }
        }
        return z;
    }

    void step(bool is_reset) {
        circuit_.step(signal_, {is_reset});
        ++steps_;
    }

    [[nodiscard]] std::optional<Category> active_node() const {
        const Vector& signals = circuit_.fields()[1].signal[0];
        const auto strongest = std::max_element(signals.begin(), signals.end());
        const auto node = static_cast<Category>(strongest - signals.begin());
        return *strongest > 0.0 && node < was_tried_.size() ? std::optional(node) : std::nullopt;
    }

    /// Past the step limit, the nodes that are left take their turns by choice.
    Category best_untried() {
        if (ranked_.empty()) {
            for (Category category = 0; category < was_tried_.size(); ++category) {
                stop_if_cancelled();
                if (!was_tried_[category]) {
                    ranked_.push_back(rule_.activate(input_, category));
                }
            }
            std::sort(ranked_.rbegin(), ranked_.rend(), outranks<double>);
        }
        const Category best = ranked_.back().category;
        ranked_.pop_back();
        return best;
    }

    const Art3& rule_;
    const Vector& input_;
    Vector signal_;
    std::vector<bool> was_tried_;
    std::size_t nodes_;
    art3::Circuit circuit_;
    std::size_t steps_ = 0;
    std::vector<Node<double>> ranked_;
};

}  // namespace resonart
