// ART3's search in real time (Carpenter and Grossberg 1990): fields joined by chemical synapses.
// It is for study, so it is written for clarity. The parameters p1 to p8 are the paper's.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "resonart/data/spaces.hpp"

namespace resonart::art3 {

inline constexpr double kTimeStep = 0.005;
inline constexpr int kSweeps = 5;
/// Top-down weights are this many times the bottom-up ones.
inline constexpr double kTopDownGain = 10.0;

/// z[i][j] joins node i of one field to node j of another.
using Weights = std::vector<std::vector<double>>;

/// A signal function: (y - p7) / p8 above the threshold, squared for a compressed code.
struct Code {
    double p7;
    double p8;
    double threshold;
    bool is_compressed;

    static Code distributed(double p8) { return {0.0, p8, p8, false}; }
    static Code compressed(std::size_t nodes);

    [[nodiscard]] double operator()(double y) const;
};

/// Every field has the same three layers, so that fields can be stacked. Layers count from 0 here.
class Field {
   public:
    Field(std::size_t nodes, Code code);

    /// Updates the layers in place, from the top one down.
    void sweep(const Vector& from_below, const Vector& from_above, bool is_reset = false);
    /// How well the middle layer agrees with what reaches the field from below.
    [[nodiscard]] double match(const Vector& from_below) const;

    [[nodiscard]] const DenseSpace& space() const { return space_; }
    [[nodiscard]] const Vector& rest() const { return rest_; }

    /// Each layer's input, activity and output signal.
    std::array<Vector, 3> x, y, signal;

   private:
    void drive(std::size_t layer, const Vector& input, double gain, const Vector& feedback);
    [[nodiscard]] Vector normalised(Vector input) const;

    DenseSpace space_;
    Code code_;
    Vector rest_;
};

/// Transmitter accumulates up to the weight z, is released from u, and is bound as v.
class Synapses {
   public:
    explicit Synapses(Weights z);

    void inactivate();
    void advance(const Vector& signals, const Vector& postsynaptic);

    [[nodiscard]] const Weights& available() const { return u_; }
    /// The bound transmitter at each receiving node.
    [[nodiscard]] const Vector& bound() const { return bound_; }

   private:
    Weights z_, u_, v_;
    Vector bound_;
};

class Circuit {
   public:
    /// `bottom_up[k]` joins field k to field k + 1, and there is one code for each field.
    Circuit(const std::vector<Weights>& bottom_up, const std::vector<Code>& codes);

    /// One for each field but the top.
    [[nodiscard]] std::vector<double> matches(const Vector& signal) const;
    /// One Euler step. `resets[k]` resets fields k and k + 1; the depleted u stay so, and that
    /// drives the search.
    void step(const Vector& signal, const std::vector<bool>& resets);

    [[nodiscard]] const std::vector<Field>& fields() const { return fields_; }
    [[nodiscard]] const std::vector<Synapses>& upward() const { return up_; }

   private:
    [[nodiscard]] const Vector& from_below(std::size_t field, const Vector& signal) const;

    std::vector<Field> fields_;
    std::vector<Synapses> up_;
    std::vector<Synapses> down_;
};

}  // namespace resonart::art3
