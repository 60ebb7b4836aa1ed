#include "resonart/rules/art3_circuit.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

namespace resonart::art3 {
namespace {

constexpr double kP1 = 10.0;
constexpr double kP2 = 10.0;
constexpr double kP3 = 0.0001;
constexpr double kP4 = 0.9;
constexpr double kP5 = 0.1;
constexpr double kP6 = 1.0;
/// At a higher rate, one Euler step would release more transmitter than there is.
constexpr double kFastestRelease = (1.0 / kTimeStep) - 1.0;

Weights top_down_for(const Weights& bottom_up) {
    Weights top_down(bottom_up.front().size(), std::vector<double>(bottom_up.size()));
    for (std::size_t i = 0; i < bottom_up.size(); ++i) {
        for (std::size_t j = 0; j < top_down.size(); ++j) {
            top_down[j][i] = kTopDownGain * bottom_up[i][j];
        }
    }
    return top_down;
}

void require(bool condition, const char* message) {
    if (!condition) {
        throw std::invalid_argument(message);
    }
}

}  // namespace

Code Code::compressed(std::size_t nodes) {
    const double evenly_shared = 1.0 / std::sqrt(static_cast<double>(nodes));
    return {evenly_shared, 0.2, evenly_shared, true};
}

double Code::operator()(double y) const {
    const double signal = y > threshold ? (y - p7) / p8 : 0.0;
    return is_compressed ? signal * signal : signal;
}

Field::Field(std::size_t nodes, Code code) : space_(nodes), code_(code), rest_(space_.padded()) {
    x = y = signal = {rest_, rest_, rest_};
}

Vector Field::normalised(Vector input) const {
    const double divisor = kP3 + space_.length(input);
    for (double& value : input) {
        value /= divisor;
    }
    return input;
}

void Field::drive(std::size_t layer, const Vector& input, double gain, const Vector& feedback) {
    space_.blend(1.0, input, gain, feedback, x[layer]);
    y[layer] = normalised(x[layer]);
    std::transform(y[layer].begin(), y[layer].end(), signal[layer].begin(), code_);
}

void Field::sweep(const Vector& from_below, const Vector& from_above, bool is_reset) {
    drive(2, is_reset ? rest_ : signal[1], kP4, is_reset ? rest_ : from_above);
    drive(1, signal[0], kP2, signal[2]);
    drive(0, is_reset ? rest_ : from_below, kP1, is_reset ? rest_ : signal[1]);
}

double Field::match(const Vector& from_below) const {
    const Vector below = normalised(from_below);
    Vector sum;
    space_.blend(1.0, below, 1.0, y[1], sum);
    return space_.length(sum) / (kP3 + space_.length(below) + space_.length(y[1]));
}

Synapses::Synapses(Weights z) : z_(std::move(z)), u_(z_) { inactivate(); }

void Synapses::inactivate() {
    v_.assign(z_.size(), std::vector<double>(z_.front().size()));
    bound_.assign(Table<double>::padded(z_.front().size()), 0.0);
}

void Synapses::advance(const Vector& signals, const Vector& postsynaptic) {
    std::fill(bound_.begin(), bound_.end(), 0.0);
    for (std::size_t i = 0; i < z_.size(); ++i) {
        stop_if_cancelled();
        for (std::size_t j = 0; j < z_[i].size(); ++j) {
            const double rate = kP5 * (postsynaptic[j] + kP6) * signals[i];
            const double released = u_[i][j] * std::min(rate, kFastestRelease);
            u_[i][j] += kTimeStep * (z_[i][j] - u_[i][j] - released);
            v_[i][j] += kTimeStep * (released - v_[i][j]);
            bound_[j] += v_[i][j];
        }
    }
}

Circuit::Circuit(const std::vector<Weights>& bottom_up, const std::vector<Code>& codes) {
    require(!bottom_up.empty() && codes.size() == bottom_up.size() + 1,
            "a circuit needs one code for each field, and weights between each two");
    fields_.emplace_back(bottom_up.front().size(), codes.front());
    for (const Weights& z : bottom_up) {
        const auto is_full = [&](const auto& row) {
            return !row.empty() && row.size() == z.front().size();
        };
        require(!z.empty() && z.size() == fields_.back().space().width() &&
                    std::all_of(z.begin(), z.end(), is_full),
                "each matrix of weights needs one row for each column of the one before it");
        fields_.emplace_back(z.front().size(), codes[fields_.size()]);
        up_.emplace_back(z);
        down_.emplace_back(top_down_for(z));
    }
}

const Vector& Circuit::from_below(std::size_t field, const Vector& signal) const {
    // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): private, and used at once
    return field == 0 ? signal : up_[field - 1].bound();
}

std::vector<double> Circuit::matches(const Vector& signal) const {
    std::vector<double> matches(up_.size());
    for (std::size_t field = 0; field < matches.size(); ++field) {
        matches[field] = fields_[field].match(from_below(field, signal));
    }
    return matches;
}

void Circuit::step(const Vector& signal, const std::vector<bool>& resets) {
    const std::size_t top = up_.size();
    require(resets.size() == top, "a step needs to know of a reset for each field but the top");
    for (std::size_t k = 0; k < top; ++k) {
        if (resets[k]) {
            up_[k].inactivate();
            down_[k].inactivate();
        }
    }
    for (int sweep = 0; sweep < kSweeps; ++sweep) {
        for (std::size_t k = 0; k <= top; ++k) {
            fields_[k].sweep(from_below(k, signal), k < top ? down_[k].bound() : fields_[k].rest(),
                             (k < top && resets[k]) || (k > 0 && resets[k - 1]));
        }
    }
    for (std::size_t k = 0; k < top; ++k) {
        up_[k].advance(fields_[k].signal[2], fields_[k + 1].x[0]);
        down_[k].advance(fields_[k + 1].signal[0], fields_[k].x[2]);
    }
}

}  // namespace resonart::art3
