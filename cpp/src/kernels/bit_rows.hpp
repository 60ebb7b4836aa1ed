// Kernels that work along packed rows.
#pragma once

#include "vectors.hpp"

namespace resonart {
namespace {

inline std::uint32_t overlap(const Word* left, const Word* right, std::size_t words) {
    Words counts{};
    for (std::size_t word = 0; word < words; word += kVectorWords) {
        counts += count_ones(load<Words>(left + word) & load<Words>(right + word));
    }
    Word total = 0;
    for (std::size_t word = 0; word < kVectorWords; ++word) {
        total += counts[word];
    }
    return static_cast<std::uint32_t>(total);
}

/// For each byte, how many bits it has set, and their places.
struct BitPlaces {
    std::uint16_t places[256][8] = {};
    std::uint8_t counts[256] = {};

    constexpr BitPlaces() noexcept {
        for (unsigned byte = 0; byte < 256; ++byte) {
            for (std::uint16_t bit = 0; bit < 8; ++bit) {
                if (((byte >> bit) & 1U) != 0) {
                    places[byte][counts[byte]++] = bit;
                }
            }
        }
    }
};

void list_features(const Word* words, std::size_t count, std::uint16_t* out) {
    using Eight = std::uint16_t __attribute__((vector_size(16)));
    static constexpr BitPlaces kTable;
    // A fixed number of places is written, and the next ones overwrite those that were not needed.
    for (std::size_t word = 0; word < count; ++word) {
        Word bits = words[word];
        const auto first = static_cast<std::uint16_t>(word * kWordBits);
        if (const int ones = __builtin_popcountll(bits); ones <= 5) {
            for (std::size_t place = 0; place < 5; ++place, bits &= bits - 1) {
                const int lowest = __builtin_ctzll(bits | (Word{1} << 63U));
                out[place] = static_cast<std::uint16_t>(first + lowest);
            }
            out += ones;
            continue;
        }
        Eight firsts = Eight{} + first;
        for (std::size_t byte = 0; byte < sizeof(Word); ++byte, firsts += 8, bits >>= 8U) {
            store(out, load<Eight>(kTable.places[bits & 0xFFU]) + firsts);
            out += kTable.counts[bits & 0xFFU];
        }
    }
}

inline std::uint32_t signature_misses(const Word* pattern, const Word* row) {
    std::uint32_t misses = 0;
    for (std::size_t word = 0; word < kSignatureWords; ++word) {
        misses += static_cast<std::uint32_t>(__builtin_popcountll(pattern[word] & ~row[word]));
    }
    return misses;
}

void scan_bits(const Word* row, const Word* signature, std::uint32_t needed,
               const BitTemplates& templates, std::uint32_t first, std::uint32_t last, Hits hits) {
    constexpr std::uint32_t kScanRun = 256;
    std::uint32_t may_pass[kScanRun];
    Word own[kSignatureWords];  // A copy, which the compiler can keep in registers.
    std::memcpy(own, signature, sizeof own);
    for (; first < last; first += kScanRun) {
        // Signatures rule out nearly all, without a branch and without reading the templates.
        std::size_t count = 0;
        const std::uint32_t end = smaller(last, first + kScanRun);
        for (std::uint32_t category = first; category < end; ++category) {
            const std::uint32_t misses =
                signature_misses(templates.signatures + (category * kSignatureWords), own);
            may_pass[count] = category;
            count += templates.sizes[category] >= needed + misses ? 1 : 0;
        }
        for (std::size_t entry = 0; entry < count; ++entry) {
            const std::uint32_t category = may_pass[entry];
            const std::uint32_t shared =
                overlap(row, templates.words + (category * templates.stride), templates.stride);
            if (shared >= needed) {
                hits.report(hits.context, category, 0, static_cast<std::int32_t>(shared));
            }
        }
    }
}

/// One stage of a 64 x 64 bit transpose: swaps the off-diagonal quarters of each square of side
/// 2 x kSide. Every word of the vectors belongs to another matrix.
template <std::size_t kSide>
void swap_quarters(Words* matrix) {
    constexpr Word kLowHalves = ~Word{0} / ((Word{1} << kSide) + 1);
    for (std::size_t square = 0; square < kWordBits; square += 2 * kSide) {
        for (std::size_t row = square; row < square + kSide; ++row) {
            const Words differing = ((matrix[row] >> kSide) ^ matrix[row + kSide]) & kLowHalves;
            matrix[row] ^= differing << kSide;
            matrix[row + kSide] ^= differing;
        }
    }
    if constexpr (kSide > 1) {
        swap_quarters<kSide / 2>(matrix);
    }
}

void transpose_inverted(const Word* const* rows, std::size_t count, std::size_t words, Word* out) {
    constexpr std::size_t kLanes = kVectorWords * kWordBits;
    constexpr std::size_t kLineWords = 8;
    // Taking a cache line of every row at a time keeps both sides in the first-level cache.
    alignas(kVectorBytes) Word staged[kLineWords][kLanes + kLineWords];
    for (std::size_t first = 0; first < words; first += kLineWords) {
        const std::size_t taken = smaller(kLineWords, words - first);
        for (std::size_t lane = 0; lane < kLanes; ++lane) {
            const std::size_t place = ((lane % kWordBits) * kVectorWords) + (lane / kWordBits);
            const Word* row = rows[smaller(lane, count - 1)] + first;
            for (std::size_t word = 0; word < taken; ++word) {
                staged[word][place] = row[word];
            }
        }
        for (std::size_t word = 0; word < taken; ++word) {
            Words matrix[kWordBits];
            std::memcpy(matrix, staged[word], sizeof matrix);
            swap_quarters<kWordBits / 2>(matrix);
            for (std::size_t bit = 0; bit < kWordBits; ++bit) {
                store(out + ((first + word) * kLanes) + (bit * kVectorWords), ~matrix[bit]);
            }
        }
    }
}

}  // namespace
}  // namespace resonart
