#include "resonart/screens/basis.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <vector>

namespace resonart {
namespace {

/// `count` prototypes, evenly spread. Each `part` of 2 has other ones.
std::vector<const double*> spread_sample(const Table<double>& prototypes, std::size_t count,
                                         std::size_t part = 0) {
    std::vector<const double*> sample(count);
    for (std::size_t index = 0; index < count; ++index) {
        sample[index] = prototypes[((2 * index) + part) * prototypes.size() / (2 * count)];
    }
    return sample;
}

/// A table of `value(row, column)`.
template <class Value>
Table<float> tabulate(std::size_t rows, std::size_t columns, const Value& value) {
    Table<float> table(columns);
    table.reserve(rows);
    for (std::size_t row = 0; row < rows; ++row) {
        float* out = table.append();
        for (std::size_t column = 0; column < columns; ++column) {
            out[column] = static_cast<float>(value(row, column));
        }
    }
    return table;
}

Table<float> transposed(const Table<float>& table) {
    return tabulate(table.columns(), table.size(), [&](auto i, auto j) { return table[j][i]; });
}

Table<float> product(const Table<float>& left, const Table<float>& right, const Kernels& kernels,
                     const Workers& workers) {
    Table<float> out = tabulate(left.size(), right.columns(), [](auto, auto) { return 0; });
    workers.for_each(left.size(), 16, [&](std::size_t row) {
        kernels.add_rows(left[row], right[0], right.size(), right.stride(), out[row]);
    });
    return out;
}

/// Gram and Schmidt's, on the columns. One that those before it nearly span becomes zeros.
Table<float> orthonormal(const Table<float>& table, const Kernels& kernels) {
    Table<double> axes(table.size());
    axes.reserve(table.columns());
    const std::size_t padded = axes.stride();
    for (std::size_t column = 0; column < table.columns(); ++column) {
        double* axis = axes.append();
        for (std::size_t row = 0; row < table.size(); ++row) {
            axis[row] = table[row][column];
        }
        const double before = kernels.dot(axis, axis, padded);
        for (std::size_t earlier = 0; earlier < column; ++earlier) {
            kernels.blend(1.0, axis, -kernels.dot(axis, axes[earlier], padded), axes[earlier],
                          padded, axis);
        }
        const double after = kernels.dot(axis, axis, padded);
        kernels.divide(axis, after > 1e-12 * before ? std::sqrt(after) : HUGE_VAL, padded);
    }
    return tabulate(table.size(), axes.size(), [&](auto i, auto j) { return axes[j][i]; });
}

}  // namespace

Basis Basis::centred(const Table<double>& prototypes, const Kernels& kernels) {
    constexpr std::size_t kSample = 15;
    const auto some = spread_sample(prototypes, kSample);
    const auto others = spread_sample(prototypes, kSample, 1);
    Basis basis(prototypes.columns(), kernels);
    const std::size_t padded = Table<double>::padded(basis.width_);
    std::size_t close = 0;
    for (std::size_t index = 0; index < kSample; ++index) {
        const double square = kernels.squared_distance(some[index], others[index], padded);
        close += 2.0 * square < kernels.dot(some[index], some[index], padded) ? 1 : 0;
    }
    if (2 * close > kSample) {
        basis.origin_.resize(padded);
        for (std::size_t feature = 0; feature < basis.width_; ++feature) {
            std::array<double, kSample> values{};
            std::transform(some.begin(), some.end(), values.begin(),
                           [&](const double* point) { return point[feature]; });
            std::nth_element(values.begin(), values.begin() + (kSample / 2), values.end());
            basis.origin_[feature] = values[kSample / 2];
        }
        basis.origin_square_ = kernels.dot(basis.origin_.data(), basis.origin_.data(), padded);
    }
    return basis;
}

std::optional<Basis> Basis::principal(const Table<double>& prototypes, double cosine,
                                      const Kernels& kernels, const Workers& workers) {
    const std::size_t width = prototypes.columns();
    const std::size_t padded = Table<double>::padded(width);
    const auto sample = spread_sample(prototypes, 1024);
    const auto count = static_cast<double>(sample.size());
    Basis basis(width, kernels);
    basis.origin_.resize(padded);
    double* origin = basis.origin_.data();
    for (const double* point : sample) {
        kernels.blend(1.0, origin, 1.0 / count, point, padded, origin);
    }
    basis.origin_square_ = kernels.dot(origin, origin, padded);
    const Table<float> points = tabulate(sample.size(), width, [&](auto row, auto feature) {
        return sample[row][feature] - origin[feature];
    });
    // The mean square of a product is the sum of the squared variances along the principal axes.
    double squares = 0.0;
    for (std::size_t row = 1; row < sample.size(); ++row) {
        const double dot =
            std::inner_product(points[row], points[row] + width, points[row - 1], 0.0F);
        squares += dot * dot / count;
    }
    const double variance = 1.0 - basis.origin_square_;
    if (squares * static_cast<double>(width) < 1.5 * variance * variance ||
        cosine < 1.0 - (variance / 2)) {
        return std::nullopt;
    }
    const std::size_t most = std::min<std::size_t>(width / 48 * 16, 256);
    const Table<float> features = transposed(points);
    Table<float> axes = tabulate(width, most, [&](auto i, auto j) { return features[i][j]; });
    for (int round = 0; round < 2; ++round) {  // Subspace iteration.
        const Table<float> heads = product(points, axes, kernels, workers);
        axes = orthonormal(product(features, heads, kernels, workers), kernels);
    }
    // Costs are counted in columns of the kernel's product, on prototypes that had no say above.
    const auto tested = spread_sample(prototypes, 384, 1);
    const auto pairs = static_cast<double>(tested.size() * (tested.size() - 1));
    std::optional<Basis> best;
    double lowest = 0.7 * static_cast<double>(width);
    for (std::size_t columns = most; columns >= 16; columns = columns * 3 / 64 * 16) {
        basis.axes_ = tabulate(width, columns, [&](auto i, auto j) {
            return j + kQuad < columns ? axes[i][j] : 0.0F;
        });
        std::vector<double> shifts(tested.size());
        Placed placed{};
        const Table<float> heads = tabulate(tested.size(), columns, [&](auto row, auto column) {
            placed = column == 0 ? basis.place(tested[row]) : placed;
            shifts[row] = placed.shift;
            return placed.values[column];
        });
        const Table<float> bounds = product(heads, transposed(heads), kernels, workers);
        double standing = 0.0;
        for (std::size_t i = 0; i < tested.size(); ++i) {
            for (std::size_t j = 0; j < i; ++j) {
                const double bound = bounds[i][j] + shifts[i] + shifts[j] + (0.02 * variance);
                standing += bound >= cosine ? 2.0 / pairs : 0.0;
            }
        }
        const double cost = static_cast<double>(columns) +
                            (standing * static_cast<double>(kProductsToAnActivation * width));
        if (cost >= lowest) {
            break;
        }
        lowest = cost;
        best = basis;
    }
    return best;
}

Basis::Placed Basis::place(const double* point) const {
    if (is_plain()) {
        return {point, 0.0};
    }
    thread_local AlignedVector<double> values;
    const std::size_t padded = origin_.size();
    values.resize(padded);
    kernels_->blend(1.0, point, -1.0, origin_.data(), padded, values.data());
    const double square = kernels_->dot(values.data(), values.data(), padded);
    const double shift = kernels_->dot(values.data(), origin_.data(), padded) +
                         (origin_square_ / 2) + (1e-6 * (origin_square_ + square));
    if (is_projected()) {
        thread_local AlignedVector<float> floats;
        floats.assign(values.begin(), values.end());
        std::array<float, 256> head{};
        kernels_->add_rows(floats.data(), axes_[0], width_, axes_.stride(), head.data());
        std::copy_n(head.begin(), columns(), values.begin());
        // A coordinate is off by (width + 2) 2^-24 of the length at most. What is left covers that.
        const double rounding = 5 * std::sqrt(static_cast<double>(columns())) *
                                static_cast<double>(width_ + 2) * 0x1p-24;
        const double left =
            (square * (1.0 + rounding)) - kernels_->dot(values.data(), values.data(), columns());
        std::fill_n(&values[columns() - kQuad], kQuad, std::sqrt(std::max(left, 0.0) / kQuad));
    }
    return {values.data(), shift};
}

}  // namespace resonart
