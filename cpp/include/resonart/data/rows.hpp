// A view of the caller's matrix, read one row at a time and never copied.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <vector>

#include "resonart/data/table.hpp"
#include "resonart/runtime/kernels.hpp"
#include "resonart/runtime/workers.hpp"

namespace resonart {

/// Features and categories are counted in 32 bits.
inline constexpr std::size_t kMostFeatures = (std::size_t{1} << 31U) - 1;
inline constexpr std::size_t kMostCategories = (std::size_t{1} << 31U) - 1;

enum class BitOrder : std::uint8_t { kLittle, kBig };

/// The values that a model takes.
enum class Domain : std::uint8_t { kBinary, kReal };

struct BadValue : std::invalid_argument {
    BadValue(std::size_t bad_row, std::size_t bad_column, double bad_value);
    std::size_t row;
    std::size_t column;
    double value;
};

/// In bytes, as NumPy counts them.
struct Strides {
    std::ptrdiff_t row;
    std::ptrdiff_t column;
};

/// The structure of a CSR matrix. Columns may be unsorted; repeated ones add up.
struct SparseIndex {
    const void* row_starts;
    const void* columns;
    bool is_64_bit;
    std::size_t entries;
};

class Rows {
   public:
    static Rows dense(const void* values, ValueType type, std::size_t count, std::size_t width,
                      Strides strides);
    static Rows packed(const std::uint8_t* bytes, BitOrder order, std::size_t count,
                       std::size_t width, Strides strides);
    static Rows sparse(const void* values, ValueType type, std::size_t count, std::size_t width,
                       SparseIndex index);

    /// A view in which a binary model reads values above `threshold` as 1, and others as 0.
    [[nodiscard]] Rows binarized(double threshold) const;
    /// A view whose row i is this one's row `order[i]`. `order` must be a permutation.
    [[nodiscard]] Rows reordered(const std::int64_t* order) const;
    /// A view of some of the rows.
    [[nodiscard]] Rows slice(std::size_t begin, std::size_t count) const;
    /// A view of these rows. It rewrites `picks`, which must outlive it.
    [[nodiscard]] Rows picked(std::vector<std::int64_t>& picks) const;
    /// A view in which each row has a class, and only categories of that class may take it.
    [[nodiscard]] Rows with_classes(const std::int64_t* classes) const;

    [[nodiscard]] bool is_sparse() const { return layout_ == Layout::kSparse; }
    [[nodiscard]] bool has_classes() const { return classes_ != nullptr; }
    [[nodiscard]] std::int64_t class_of(std::size_t row) const { return classes_[source_row(row)]; }
    [[nodiscard]] std::size_t count() const { return count_; }
    [[nodiscard]] std::size_t width() const { return width_; }

    void check_width(std::size_t width) const;
    /// Throws BadValue for the first value outside `domain`, and std::invalid_argument for
    /// another width. The readers below rely on it.
    void check(Domain domain, std::size_t width, const Kernels& kernels,
               const Workers& workers) const;

    /// Prefetches the start of a row that will be read out of order.
    void prefetch(std::size_t row) const;
    /// The same for all of a real row.
    void prefetch_values(std::size_t row) const;

    /// Writes ceil(width / 64) words; feature i is bit i % 64 of word i / 64.
    void read_bits(std::size_t row, const Kernels& kernels, Word* out) const;
    void read_values(std::size_t row, const Kernels& kernels, double* out) const;
    void read_nonzeros(std::size_t row, Domain domain, const Kernels& kernels,
                       SparseVector& out) const;

   private:
    enum class Layout : std::uint8_t { kDense, kPacked, kSparse };

    Rows(Layout layout, const void* values, std::size_t count, std::size_t width);

    [[nodiscard]] std::size_t source_row(std::size_t row) const;
    [[nodiscard]] const std::uint8_t* address(std::size_t row, std::size_t item) const;
    [[nodiscard]] bool is_one(double value) const { return value > threshold_.value_or(0.0); }
    void copy_packed(std::size_t row, Word* out) const;
    void read_stored(std::size_t row, const Kernels& kernels, SparseVector& out) const;
    template <class Visit>
    void for_each_piece(std::size_t row, const Kernels& kernels, const Visit& visit) const;

    Layout layout_;
    const std::uint8_t* values_;
    std::size_t first_ = 0;
    std::size_t count_;
    std::size_t width_;
    ValueType type_ = ValueType::kUInt8;
    BitOrder bit_order_ = BitOrder::kLittle;
    Strides strides_{};
    SparseIndex index_{};
    std::optional<double> threshold_;
    const std::int64_t* order_ = nullptr;
    const std::int64_t* classes_ = nullptr;
};

}  // namespace resonart
