// A binary pattern folded into 256 bits, for a quick bound on an overlap.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "resonart/data/table.hpp"
#include "resonart/runtime/kernels.hpp"

namespace resonart {

struct Signature {
    std::array<Word, kSignatureWords> words{};

    Signature() = default;

    /// Of a packed row that is padded to whole cache lines.
    Signature(const Word* row, std::size_t count) {
        for (std::size_t first = 0; first < count; first += kSignatureWords) {
            for (std::size_t word = 0; word < kSignatureWords; ++word) {
                words[word] |= row[first + word];
            }
        }
    }

    explicit Signature(const SparseVector& row) {
        for (const Feature feature : row.features) {
            // Multiplying by 2^32 over the golden ratio scatters evenly spaced features.
            const std::uint32_t bit = (feature * 0x9E3779B9U) >> 24U;
            words[bit / kWordBits] |= Word{1} << (bit % kWordBits);
        }
    }

    /// The row lacks at least this many of this pattern's features.
    [[nodiscard]] std::uint32_t least_misses(const Signature& row, const Kernels& kernels) const {
        return kernels.signature_misses(words.data(), row.words.data());
    }
};

}  // namespace resonart
