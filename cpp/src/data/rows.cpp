#include "resonart/data/rows.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>
#include <string>
#include <utility>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "packed bytes are copied into words");

namespace resonart {
namespace {

/// Values are converted this many at a time, so that a very wide row needs no buffer of its own.
constexpr std::size_t kPiece = 512;

std::ptrdiff_t size_of(ValueType type) {
    constexpr std::array<std::ptrdiff_t, 12> kSizes{1, 1, 1, 2, 2, 4, 4, 8, 8, 2, 4, 8};
    return kSizes[static_cast<std::size_t>(type)];
}

/// A negative index comes out too large, and so fails the same test.
std::size_t index_at(const void* indices, bool is_64_bit, std::size_t place) {
    return static_cast<std::size_t>(is_64_bit ? static_cast<const std::int64_t*>(indices)[place]
                                              : static_cast<const std::int32_t*>(indices)[place]);
}

/// Reverses the bits of each byte, by swapping nibbles, then pairs, then neighbours.
Word reverse_within_bytes(Word word) {
    word = ((word >> 4U) & 0x0F0F0F0F0F0F0F0FU) | ((word & 0x0F0F0F0F0F0F0F0FU) << 4U);
    word = ((word >> 2U) & 0x3333333333333333U) | ((word & 0x3333333333333333U) << 2U);
    return ((word >> 1U) & 0x5555555555555555U) | ((word & 0x5555555555555555U) << 1U);
}

void sort_and_add_repeats(SparseVector& row) {
    std::vector<std::size_t> order(row.size());
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
        return std::pair(row.features[a], a) < std::pair(row.features[b], b);
    });
    SparseVector sorted;
    for (const std::size_t entry : order) {
        if (sorted.size() > 0 && sorted.features.back() == row.features[entry]) {
            sorted.values.back() += row.values[entry];
        } else {
            sorted.features.push_back(row.features[entry]);
            sorted.values.push_back(row.values[entry]);
        }
    }
    row = std::move(sorted);
}

}  // namespace

BadValue::BadValue(std::size_t bad_row, std::size_t bad_column, double bad_value)
    : std::invalid_argument("row " + std::to_string(bad_row) + ", column " +
                            std::to_string(bad_column) + " holds " + std::to_string(bad_value) +
                            ", which this model does not take"),
      row(bad_row),
      column(bad_column),
      value(bad_value) {}

Rows::Rows(Layout layout, const void* values, std::size_t count, std::size_t width)
    : layout_(layout),
      values_(static_cast<const std::uint8_t*>(values)),
      count_(count),
      width_(width) {
    if (width == 0 || width > kMostFeatures) {
        throw std::invalid_argument("rows must have 1 to " + std::to_string(kMostFeatures) +
                                    " features, not " + std::to_string(width));
    }
}

Rows Rows::dense(const void* values, ValueType type, std::size_t count, std::size_t width,
                 Strides strides) {
    Rows rows(Layout::kDense, values, count, width);
    rows.type_ = type;
    rows.strides_ = strides;
    return rows;
}

Rows Rows::packed(const std::uint8_t* bytes, BitOrder order, std::size_t count, std::size_t width,
                  Strides strides) {
    Rows rows(Layout::kPacked, bytes, count, width);
    rows.bit_order_ = order;
    rows.strides_ = strides;
    return rows;
}

Rows Rows::sparse(const void* values, ValueType type, std::size_t count, std::size_t width,
                  SparseIndex index) {
    Rows rows(Layout::kSparse, values, count, width);
    rows.type_ = type;
    rows.index_ = index;
    return rows;
}

Rows Rows::binarized(double threshold) const {
    if (layout_ == Layout::kPacked) {
        return *this;  // Bits are binary already.
    }
    if (layout_ == Layout::kSparse && threshold < 0.0) {
        throw std::invalid_argument(
            "binarize cannot be negative for sparse input: every zero would become a one");
    }
    Rows rows = *this;
    rows.threshold_ = threshold;
    return rows;
}

Rows Rows::reordered(const std::int64_t* order) const {
    Rows rows = *this;
    rows.order_ = order;
    return rows;
}

Rows Rows::slice(std::size_t begin, std::size_t count) const {
    Rows rows = *this;
    rows.first_ += begin;
    rows.count_ = count;
    return rows;
}

Rows Rows::picked(std::vector<std::int64_t>& picks) const {
    for (std::int64_t& row : picks) {
        row = static_cast<std::int64_t>(source_row(row));
    }
    Rows rows = reordered(picks.data());
    rows.first_ = 0;
    rows.count_ = picks.size();
    return rows;
}

Rows Rows::with_classes(const std::int64_t* classes) const {
    Rows rows = *this;
    rows.classes_ = classes;
    return rows;
}

std::size_t Rows::source_row(std::size_t row) const {
    return order_ == nullptr ? first_ + row : static_cast<std::size_t>(order_[first_ + row]);
}

const std::uint8_t* Rows::address(std::size_t row, std::size_t item) const {
    return values_ + (static_cast<std::ptrdiff_t>(source_row(row)) * strides_.row) +
           (static_cast<std::ptrdiff_t>(item) * strides_.column);
}

/// Calls `visit(first_column, values, count)` along a dense or packed row.
template <class Visit>
void Rows::for_each_piece(std::size_t row, const Kernels& kernels, const Visit& visit) const {
    alignas(kAlignment) std::array<double, kPiece> piece;  // NOLINT(*-member-init): filled below
    for (std::size_t first = 0; first < width_; first += kPiece) {
        const std::size_t count = std::min(kPiece, width_ - first);
        if (layout_ == Layout::kDense) {
            kernels.to_doubles(type_, address(row, first), strides_.column, count, piece.data());
        } else {
            const std::size_t flip = bit_order_ == BitOrder::kBig ? 7 : 0;
            for (std::size_t bit = 0; bit < count; ++bit) {
                const unsigned byte = *address(row, (first + bit) / 8);
                piece[bit] = (byte >> ((bit % 8) ^ flip)) & 1U;
            }
        }
        visit(first, piece.data(), count);
    }
}

void Rows::read_stored(std::size_t row, const Kernels& kernels, SparseVector& out) const {
    const std::size_t begin = index_at(index_.row_starts, index_.is_64_bit, source_row(row));
    const std::size_t end = index_at(index_.row_starts, index_.is_64_bit, source_row(row) + 1);
    const auto refuse = [&] {
        throw std::invalid_argument("the sparse matrix is damaged: an index of row " +
                                    std::to_string(row) + " is out of range");
    };
    if (begin > end || end > index_.entries) {
        refuse();
    }
    out.features.resize(end - begin);
    out.values.resize(end - begin);
    bool ascends = true;
    for (std::size_t entry = 0; entry < out.size(); ++entry) {
        const std::size_t column = index_at(index_.columns, index_.is_64_bit, begin + entry);
        if (column >= width_) {
            refuse();
        }
        out.features[entry] = static_cast<Feature>(column);
        ascends = ascends && (entry == 0 || out.features[entry - 1] < column);
    }
    kernels.to_doubles(type_, values_ + (static_cast<std::ptrdiff_t>(begin) * size_of(type_)),
                       size_of(type_), out.size(), out.values.data());
    if (!ascends) {
        sort_and_add_repeats(out);
        if (type_ == ValueType::kBool) {  // True and True add up to True.
            std::replace_if(
                out.values.begin(), out.values.end(), [](double v) { return v > 1; }, 1);
        }
    }
}

void Rows::check_width(std::size_t width) const {
    if (width != width_) {
        throw std::invalid_argument("the rows have " + std::to_string(width_) +
                                    " features, but the network has " + std::to_string(width));
    }
}

void Rows::check(Domain domain, std::size_t width, const Kernels& kernels,
                 const Workers& workers) const {
    check_width(width);
    const bool must_be_binary = domain == Domain::kBinary && !threshold_;
    const bool always_valid =
        type_ == ValueType::kBool || (!must_be_binary && type_ < ValueType::kFloat16);
    if (layout_ == Layout::kPacked || (layout_ == Layout::kDense && always_valid)) {
        return;
    }
    const auto all_valid = must_be_binary ? kernels.all_binary : kernels.all_finite;
    const auto check_values = [&](std::size_t row, const double* values, std::size_t count,
                                  const auto& column_of) {
        if (!all_valid(values, count)) {
            const double* bad = std::find_if(values, values + count,
                                             [&](double value) { return !all_valid(&value, 1); });
            throw BadValue(row, column_of(static_cast<std::size_t>(bad - values)), *bad);
        }
    };
    workers.for_ranges(count_, 256, [&](std::size_t from, std::size_t to) {
        SparseVector stored;
        for (std::size_t row = from; row < to; ++row) {
            stop_if_cancelled();
            if (layout_ == Layout::kSparse) {
                read_stored(row, kernels, stored);
                check_values(row, stored.values.data(), stored.size(),
                             [&](std::size_t entry) { return stored.features[entry]; });
                continue;
            }
            for_each_piece(row, kernels, [&](std::size_t first, double* values, std::size_t count) {
                check_values(row, values, count, [=](std::size_t entry) { return first + entry; });
            });
        }
    });
}

void Rows::prefetch(std::size_t row) const {
    if (layout_ != Layout::kSparse) {
        resonart::prefetch(address(row, 0), divide_up(width_, 8));
    }
}

void Rows::prefetch_values(std::size_t row) const {
    if (layout_ == Layout::kDense && strides_.column == size_of(type_)) {
        resonart::prefetch(address(row, 0), width_ * size_of(type_), kWholeRow);
    }
}

void Rows::copy_packed(std::size_t row, Word* out) const {
    const std::size_t words = divide_up(width_, kWordBits);
    const std::size_t bytes = divide_up(width_, 8);
    out[words - 1] = 0;
    if (strides_.column == 1) {
        std::memcpy(out, address(row, 0), bytes);
    } else {
        for (std::size_t byte = 0; byte < bytes; ++byte) {
            reinterpret_cast<std::uint8_t*>(out)[byte] = *address(row, byte);
        }
    }
    if (bit_order_ == BitOrder::kBig) {
        std::transform(out, out + words, out, reverse_within_bytes);
    }
    out[words - 1] &= ~Word{0} >> ((words * kWordBits) - width_);
}

void Rows::read_bits(std::size_t row, const Kernels& kernels, Word* out) const {
    if (layout_ == Layout::kPacked) {
        copy_packed(row, out);
    } else if (layout_ == Layout::kDense) {
        for_each_piece(row, kernels, [&](std::size_t first, double* values, std::size_t count) {
            kernels.pack_above(values, count, threshold_.value_or(0.0), out + (first / kWordBits));
        });
    } else {
        thread_local SparseVector ones;
        read_nonzeros(row, Domain::kBinary, kernels, ones);
        std::fill_n(out, divide_up(width_, kWordBits), 0);
        for (const Feature feature : ones.features) {
            out[feature / kWordBits] |= Word{1} << (feature % kWordBits);
        }
    }
}

void Rows::read_values(std::size_t row, const Kernels& kernels, double* out) const {
    if (layout_ == Layout::kDense) {
        kernels.to_doubles(type_, address(row, 0), strides_.column, width_, out);
        return;
    }
    thread_local SparseVector nonzeros;
    read_nonzeros(row, Domain::kReal, kernels, nonzeros);
    std::fill_n(out, width_, 0.0);
    for (std::size_t entry = 0; entry < nonzeros.size(); ++entry) {
        out[nonzeros.features[entry]] = nonzeros.values[entry];
    }
}

void Rows::read_nonzeros(std::size_t row, Domain domain, const Kernels& kernels,
                         SparseVector& out) const {
    out.features.clear();
    out.values.clear();
    const auto add = [&](std::size_t feature, double value) {
        if (domain == Domain::kBinary ? is_one(value) : value != 0.0) {
            out.features.push_back(static_cast<Feature>(feature));
            if (domain == Domain::kReal) {
                out.values.push_back(value);
            }
        }
    };
    if (layout_ == Layout::kSparse) {
        thread_local SparseVector stored;
        read_stored(row, kernels, stored);
        for (std::size_t entry = 0; entry < stored.size(); ++entry) {
            add(stored.features[entry], stored.values[entry]);
        }
        return;
    }
    for_each_piece(row, kernels, [&](std::size_t first, double* values, std::size_t count) {
        for (std::size_t entry = 0; entry < count; ++entry) {
            add(first + entry, values[entry]);
        }
    });
}

}  // namespace resonart
