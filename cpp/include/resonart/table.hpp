// Storage for prototypes: rows of one length, or sparse rows.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <new>
#include <vector>

#include "resonart/node.hpp"

namespace resonart {

/// A cache line, and the widest vector that a kernel loads.
inline constexpr std::size_t kAlignment = 64;

constexpr std::size_t divide_up(std::size_t value, std::size_t divisor) {
    return (value + divisor - 1) / divisor;
}

constexpr std::size_t round_up(std::size_t value, std::size_t multiple) {
    return divide_up(value, multiple) * multiple;
}

template <class T>
struct AlignedAllocator {
    using value_type = T;

    AlignedAllocator() = default;
    template <class U>
    explicit AlignedAllocator(const AlignedAllocator<U>& /*other*/) {}

    T* allocate(std::size_t count) {
        return static_cast<T*>(::operator new(count * sizeof(T), std::align_val_t{kAlignment}));
    }
    void deallocate(T* memory, std::size_t /*count*/) {
        ::operator delete(memory, std::align_val_t{kAlignment});
    }
    bool operator==(const AlignedAllocator& /*other*/) const { return true; }
    bool operator!=(const AlignedAllocator& /*other*/) const { return false; }
};

template <class T>
using AlignedVector = std::vector<T, AlignedAllocator<T>>;

/// Makes sure that `extra` more items fit, so that adding them cannot throw.
template <class Vector>
void make_room(Vector& vector, std::size_t extra = 1) {
    if (vector.capacity() - vector.size() < extra) {
        vector.reserve(std::max(vector.size() + extra, 2 * vector.size()));
    }
}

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
template <class T>
class Table {
   public:
    explicit Table(std::size_t columns)
        : columns_(columns), stride_(round_up(columns, kAlignment / sizeof(T))) {}

    [[nodiscard]] std::size_t size() const { return size_; }
    [[nodiscard]] std::size_t columns() const { return columns_; }
    [[nodiscard]] std::size_t stride() const { return stride_; }
    T* operator[](std::size_t row) { return values_.data() + (row * stride_); }
    const T* operator[](std::size_t row) const { return values_.data() + (row * stride_); }

    void reserve(std::size_t extra_rows) { make_room(values_, extra_rows * stride_); }

    /// Adds a row of zeros and returns it.
    T* append() {
        values_.resize(values_.size() + stride_);
        return (*this)[size_++];
    }

    void append(const T* row) { std::copy_n(row, columns_, append()); }

   private:
    std::size_t columns_;
    std::size_t stride_;
    std::size_t size_ = 0;
    AlignedVector<T> values_;
};

template <class T>
Table<T> select(const Table<T>& table, const std::vector<Category>& places) {
    Table<T> selected(table.columns());
    selected.reserve(places.size());
    for (const Category place : places) {
        selected.append(table[place]);
    }
    return selected;
}

using Feature = std::uint32_t;

/// A row's non-zeros, by ascending feature. A binary row leaves `values` empty.
struct SparseVector {
    std::vector<Feature> features;
    std::vector<double> values;

    [[nodiscard]] std::size_t size() const { return features.size(); }
    [[nodiscard]] double value(std::size_t entry) const {
        return values.empty() ? 1.0 : values[entry];
    }
};

using SparseTable = std::vector<SparseVector>;

/// Calls `visit(i, j)` wherever left.features[i] == right.features[j], in ascending order.
template <class Visit>
void for_each_shared(const SparseVector& left, const SparseVector& right, const Visit& visit) {
    // Bisection beats a merge only when it skips many entries at a time.
    const bool bisect = right.size() > 16 * left.size();
    const auto begin = right.features.begin();
    const auto end = right.features.end();
    auto cursor = begin;
    for (std::size_t entry = 0; entry < left.size() && cursor != end; ++entry) {
        const Feature feature = left.features[entry];
        cursor = bisect ? std::lower_bound(cursor, end, feature)
                        : std::find_if(cursor, end, [=](Feature at) { return at >= feature; });
        if (cursor != end && *cursor == feature) {
            visit(entry, static_cast<std::size_t>(cursor - begin));
        }
    }
}

}  // namespace resonart
