// Exact arithmetic on real vectors, dense or sparse. The two agree bit for bit.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <limits>

#include "resonart/data/rows.hpp"
#include "resonart/data/table.hpp"
#include "resonart/runtime/dispatch.hpp"

namespace resonart {

using Vector = AlignedVector<double>;

class Space {
   public:
    explicit Space(std::size_t width) : width_(width) {}

    [[nodiscard]] std::size_t width() const { return width_; }
    [[nodiscard]] const Kernels& kernels() const { return *kernels_; }

    /// A match that only rounding keeps from 1 is 1, so a row always matches its own copy.
    [[nodiscard]] double snap_to_one(double match) const {
        const double rounding =
            static_cast<double>(width_ + 16) * std::numeric_limits<double>::epsilon();
        return match >= 1.0 - rounding ? 1.0 : match;
    }

   protected:
    /// The length of `values`, after scaling them by a power of two if their squares would
    /// overflow or vanish. Scaling so is exact.
    template <class Values, class SquaredLength>
    static double safe_length(Values& values, const SquaredLength& squared_length) {
        if (const double squared = squared_length(); squared > 1e-200 && squared < 1e200) {
            return std::sqrt(squared);
        }
        double largest = 0.0;
        for (const double value : values) {
            largest = std::max(largest, std::abs(value));
        }
        int exponent = 0;
        std::frexp(largest, &exponent);
        for (double& value : values) {
            value = std::ldexp(value, -exponent);
        }
        return std::sqrt(squared_length());
    }

   private:
    const Kernels* kernels_ = &choose_kernels();
    std::size_t width_;
};

/// Its vectors are padded with zeros, as the rows of a Table are.
class DenseSpace : public Space {
   public:
    using Point = Vector;
    using Storage = Table<double>;

    /// A Vector, or a row of a Table.
    struct View {
        View(const double* row) : data(row) {}               // NOLINT(*-explicit-*)
        View(const Vector& vector) : data(vector.data()) {}  // NOLINT(*-explicit-*)
        const double* data;
    };

    using Space::Space;

    [[nodiscard]] std::size_t padded() const { return Storage::padded(width()); }
    [[nodiscard]] std::size_t row_bytes() const { return width() * sizeof(float); }
    [[nodiscard]] Storage empty_storage() const { return Storage(width()); }

    void read(const Rows& rows, std::size_t row, Vector& out) const {
        out.resize(padded());
        rows.read_values(row, kernels(), out.data());
    }

    [[nodiscard]] double dot(View left, View right) const {
        return kernels().dot(left.data, right.data, padded());
    }
    [[nodiscard]] double length(View vector) const { return std::sqrt(dot(vector, vector)); }

    /// Scales to unit length. Returns false for a vector of zeros, which stays as it is.
    bool normalise(Vector& vector) const {
        const double norm = safe_length(vector, [&] { return dot(vector, vector); });
        if (norm > 0.0) {
            kernels().divide(vector.data(), norm, padded());
        }
        return norm > 0.0;
    }

    /// Keeps the values whose `gate` has a magnitude above the threshold.
    void suppress(View values, View gate, double threshold, Vector& out) const {
        out.resize(padded());
        kernels().suppress(values.data, gate.data, threshold, padded(), out.data());
    }

    void blend(double left_share, View left, double right_share, View right, Vector& out) const {
        out.resize(padded());
        kernels().blend(left_share, left.data, right_share, right.data, padded(), out.data());
    }

    static void append(Storage& table, const Vector& vector) { table.append(vector.data()); }

    /// Returns whether the stored row changed.
    static bool overwrite(double* row, const Vector& vector) {
        if (std::equal(vector.begin(), vector.end(), row)) {
            return false;
        }
        std::copy(vector.begin(), vector.end(), row);
        return true;
    }
};

/// Adds in the order that the dense kernels do.
class OrderedSum {
   public:
    void add(Feature feature, double term) { sums_[feature % kPartialSums] += term; }

    double total() {
        for (std::size_t half = kPartialSums / 2; half > 0; half /= 2) {
            for (std::size_t sum = 0; sum < half; ++sum) {
                sums_[sum] += sums_[sum + half];
            }
        }
        return sums_[0];
    }

   private:
    std::array<double, kPartialSums> sums_{};
};

/// The same operations, at a cost that follows the non-zeros.
class SparseSpace : public Space {
   public:
    using Point = SparseVector;
    using Storage = SparseTable;

    using Space::Space;

    /// A typical document's.
    static std::size_t row_bytes() { return 1024; }
    static Storage empty_storage() { return {}; }

    void read(const Rows& rows, std::size_t row, Point& out) const {
        rows.read_nonzeros(row, Domain::kReal, kernels(), out);
    }

    static double dot(const Point& left, const Point& right);
    bool normalise(Point& vector) const;
    static void suppress(const Point& values, const Point& gate, double threshold, Point& out);
    static void blend(double left_share, const Point& left, double right_share, const Point& right,
                      Point& out);
    static void append(Storage& table, const Point& vector) { table.push_back(vector); }
    static bool overwrite(Point& row, const Point& vector);
};

}  // namespace resonart
