// Storage for prototypes: rows of one length, or sparse rows.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "resonart/data/ids.hpp"
#include "resonart/runtime/memory.hpp"

namespace resonart {

/// The items at `places`, in that order.
template <class T>
std::vector<T> select(const std::vector<T>& items, const std::vector<Category>& places) {
    std::vector<T> selected;
    selected.reserve(places.size());
    for (const Category place : places) {
        selected.push_back(items[place]);
    }
    return selected;
}

/// Rows padded with zeros to whole cache lines, so that kernels need no remainder loops.
/// A row may have a second part, padded likewise: a box's upper corner, say, or a ball's radius.
template <class T>
class Table {
   public:
    explicit Table(std::size_t columns, std::size_t extra_columns = 0)
        : columns_(columns),
          extra_columns_(extra_columns),
          stride_(padded(columns) + padded(extra_columns)) {}

    static constexpr std::size_t padded(std::size_t columns) {
        return round_up(columns, kAlignment / sizeof(T));
    }

    [[nodiscard]] std::size_t size() const { return size_; }
    [[nodiscard]] std::size_t columns() const { return columns_; }
    [[nodiscard]] std::size_t extra_columns() const { return extra_columns_; }
    [[nodiscard]] std::size_t stride() const { return stride_; }
    T* operator[](std::size_t row) { return values_.data() + (row * stride_); }
    const T* operator[](std::size_t row) const { return values_.data() + (row * stride_); }
    T* extra(std::size_t row) { return (*this)[row] + padded(columns_); }
    [[nodiscard]] const T* extra(std::size_t row) const { return (*this)[row] + padded(columns_); }

    void reserve(std::size_t more_rows) { make_room(values_, more_rows * stride_); }

    /// Adds a row of zeros and returns it.
    T* append() {
        values_.resize(values_.size() + stride_);
        return (*this)[size_++];
    }

    void append(const T* row, const T* extra_part = nullptr) {
        std::copy_n(row, columns_, append());
        if (extra_part != nullptr) {
            std::copy_n(extra_part, extra_columns_, extra(size_ - 1));
        }
    }

   private:
    std::size_t columns_;
    std::size_t extra_columns_;
    std::size_t stride_;
    std::size_t size_ = 0;
    AlignedVector<T> values_;
};

template <class T>
Table<T> select(const Table<T>& table, const std::vector<Category>& places) {
    Table<T> selected(table.columns(), table.extra_columns());
    selected.reserve(places.size());
    for (const Category place : places) {
        selected.append(table[place], table.extra(place));
    }
    return selected;
}

using Feature = std::uint32_t;

/// A row's non-zeros, by ascending feature. A binary row leaves `values` empty.
struct SparseVector {
    std::vector<Feature> features;
    std::vector<double> values;

    [[nodiscard]] std::size_t size() const { return features.size(); }
    [[nodiscard]] const Feature* data() const { return features.data(); }
    [[nodiscard]] double value(std::size_t entry) const {
        return values.empty() ? 1.0 : values[entry];
    }
};

using SparseTable = std::vector<SparseVector>;

template <class T>
void prefetch(const Table<T>& table, std::size_t row) {
    prefetch(table[row], table.stride() * sizeof(T));
}

inline void prefetch(const SparseTable& table, std::size_t row) { prefetch(&table[row], 1); }

/// Features that ascend.
struct FeatureRange {
    FeatureRange(const Feature* features, std::size_t count) : first(features), size(count) {}
    FeatureRange(const SparseVector& vector)  // NOLINT(*-explicit-*)
        : FeatureRange(vector.data(), vector.size()) {}

    const Feature* first;
    std::size_t size;
};

/// Calls `visit(i, j)` wherever left's feature i is right's feature j, in ascending order.
template <class Visit>
void for_each_shared(FeatureRange left, FeatureRange right, const Visit& visit) {
    // Bisection beats a merge only when it skips many entries at a time.
    const bool bisect = right.size > 16 * left.size;
    const Feature* end = right.first + right.size;
    const Feature* cursor = right.first;
    for (std::size_t entry = 0; entry < left.size && cursor != end; ++entry) {
        const Feature feature = left.first[entry];
        cursor = bisect
                     ? std::lower_bound(cursor, end, feature)
                     : std::find_if(cursor, end, [=](Feature other) { return other >= feature; });
        if (cursor != end && *cursor == feature) {
            visit(entry, static_cast<std::size_t>(cursor - right.first));
        }
    }
}

}  // namespace resonart
