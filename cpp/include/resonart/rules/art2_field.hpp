// ART2's comparison field F1 (Carpenter and Grossberg 1987): six sublayers that normalise the input
// and suppress its noise, and the reset vector that compares it with a prototype.
#pragma once

#include <cmath>

#include "resonart/data/spaces.hpp"

namespace resonart {

struct Art2Parameters {
    double a = 10.0;
    double b = 10.0;
    double c = 0.1;
    double d = 0.9;
    double noise_threshold = 0.0;
};

struct Art2Input {
    /// The row as it came. Its size sets how strongly it pulls against F1's feedback.
    Vector raw;
    /// The sublayer u, once F1 has settled on the row alone.
    Vector u;

    [[nodiscard]] const double* data() const { return u.data(); }
};

class Art2Field {
   public:
    using View = DenseSpace::View;

    Art2Field(const DenseSpace& space, const Art2Parameters& parameters)
        : space_(space),
          parameters_(parameters),
          // f zeroes what is below the threshold, and so keeps what is above the number before it.
          kept_above_(std::nextafter(parameters.noise_threshold, -1.0)) {}

    [[nodiscard]] const Art2Parameters& parameters() const { return parameters_; }

    /// With F2 off, the first sweep gives u = N(f(N(I))), and no later one changes it: feedback
    /// only lifts what was kept, and lowers what was not.
    bool settle_alone(const Rows& rows, std::size_t row, Art2Input& input) const;

    /// Updates each sublayer once, from `u` and the active node's top-down weights.
    void sweep(View raw, View top_down);

    /// The length of the reset vector, |u + c p| / (|u| + c |p|), at the first read-out.
    [[nodiscard]] double match(View settled, View top_down) const;

    /// One step of dz/dt = d (u - (1 - d) z).
    void step_weights(Vector& weights) const;

    /// Leaves in `u` where learning ends, for a fully learned node whose weights point along `old`.
    void find_equilibrium(const Art2Input& input, View old);

    Vector w, x, v, u, p, q;

   private:
    void equilibrium_of_kept(const Art2Input& input, Vector& target) const;
    [[nodiscard]] bool keeps_the_same(const Vector& left, const Vector& right) const;

    DenseSpace space_;
    Art2Parameters parameters_;
    double kept_above_;
    Vector kept_q_;
};

}  // namespace resonart
