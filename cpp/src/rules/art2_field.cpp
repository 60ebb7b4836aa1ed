#include "resonart/rules/art2_field.hpp"

#include <algorithm>
#include <array>
#include <cstdint>

namespace resonart {
namespace {

constexpr double kTimeStep = 0.6;

/// Which of a feature's two paths into v get past the noise threshold.
enum Paths : std::uint8_t { kNotX = 0, kOnlyX = 1, kBoth = 2 };

}  // namespace

bool Art2Field::settle_alone(const Rows& rows, std::size_t row, Art2Input& input) const {
    space_.read(rows, row, input.raw);
    input.u = input.raw;
    const bool has_pattern = space_.normalise(input.u);
    if (parameters_.noise_threshold == 0.0) {
        return has_pattern;
    }
    space_.suppress(input.u, input.u, kept_above_, input.u);
    return space_.normalise(input.u);
}

void Art2Field::sweep(View raw, View top_down) {
    space_.blend(1.0, u, parameters_.d, top_down, p);
    q = p;
    space_.normalise(q);
    space_.blend(1.0, raw, parameters_.a, u, w);
    x = w;
    space_.normalise(x);
    space_.suppress(x, x, kept_above_, v);
    space_.suppress(q, q, kept_above_, kept_q_);
    space_.blend(1.0, v, parameters_.b, kept_q_, v);
    u = v;
    space_.normalise(u);
}

double Art2Field::match(View settled, View top_down) const {
    thread_local Vector read_out;
    thread_local Vector reset_vector;
    space_.blend(1.0, settled, parameters_.d, top_down, read_out);
    space_.blend(1.0, settled, parameters_.c, read_out, reset_vector);
    return space_.snap_to_one(space_.length(reset_vector) /
                              (1.0 + (parameters_.c * space_.length(read_out))));
}

void Art2Field::step_weights(Vector& weights) const {
    const double d = parameters_.d;
    space_.blend(1.0 - (kTimeStep * d * (1.0 - d)), weights, kTimeStep * d, u, weights);
}

// At equilibrium q = u. Suppose that the same features then pass the threshold as do now. Those
// kept on both paths have u = g I, those kept only in x have u = g r I, and all others have u = 0,
// where g makes u a unit vector and r = 1 / (1 + g b |w|). Iterating on r alone solves this.
void Art2Field::equilibrium_of_kept(const Art2Input& input, Vector& target) const {
    const auto paths = [&](std::size_t i) {
        if (std::abs(x[i]) <= kept_above_) {
            return kNotX;
        }
        return std::abs(q[i]) > kept_above_ ? kBoth : kOnlyX;
    };
    target = input.raw;
    space_.normalise(target);
    const double pull = parameters_.a / std::max(space_.dot(target, input.raw), 1e-100);
    std::array<double, 3> mass{};
    for (std::size_t i = 0; i < space_.width(); ++i) {
        mass[paths(i)] += target[i] * target[i];
    }
    double r = 1.0;
    for (int round = 0; round < 24 && mass[kBoth] > 1e-100; ++round) {
        const double g = 1.0 / std::sqrt(mass[kBoth] + (r * r * mass[kOnlyX]));
        const double both = 1.0 + (pull * g);
        const double only_x = 1.0 + (pull * g * r);
        const double w_length =
            std::sqrt((both * both * mass[kBoth]) + (only_x * only_x * mass[kOnlyX]) + mass[kNotX]);
        r = 1.0 / (1.0 + (g * parameters_.b * w_length));
    }
    const std::array<double, 3> shares{0.0, r, 1.0};
    for (std::size_t i = 0; i < space_.width(); ++i) {
        target[i] *= shares[paths(i)];
    }
    space_.normalise(target);
}

// Which features survive depends on the path, so the path is followed: literally at first, while F1
// feels the old prototype, and then in strides towards the equilibrium of the features still kept,
// until that equilibrium would keep the very same ones.
void Art2Field::find_equilibrium(const Art2Input& input, View old) {
    constexpr int kLiteralSteps = 48;
    constexpr int kMostStrides = 2000;
    constexpr double kStride = 0.01;
    const double full = 1.0 / (1.0 - parameters_.d);
    Vector z;
    Vector target;
    space_.blend(full, old, 0.0, old, z);
    u = input.u;
    for (int step = 0; step < kLiteralSteps; ++step) {
        step_weights(z);
        sweep(input.raw, z);
    }
    Art2Field probe = *this;
    bool is_target_stale = true;
    for (int stride = 0; stride < kMostStrides; ++stride) {
        stop_if_cancelled();
        if (is_target_stale) {
            equilibrium_of_kept(input, target);
            probe.u = target;
            probe.sweep(input.raw, target);
            if (keeps_the_same(probe.x, x) && keeps_the_same(probe.q, q)) {
                break;
            }
            probe.x = x;
            probe.q = q;
        }
        space_.blend(full * (1.0 - kStride), u, full * kStride, target, z);
        sweep(input.raw, z);
        sweep(input.raw, z);
        is_target_stale = !keeps_the_same(probe.x, x) || !keeps_the_same(probe.q, q);
    }
    u = target;
}

/// A feature cannot change its sign without falling below the threshold on the way.
bool Art2Field::keeps_the_same(const Vector& left, const Vector& right) const {
    const auto side = [&](double value) {
        return static_cast<int>(value > kept_above_) - static_cast<int>(value < -kept_above_);
    };
    return std::equal(left.begin(), left.end(), right.begin(),
                      [&](double a, double b) { return side(a) == side(b); });
}

}  // namespace resonart
