// Clusters on their way from one level to the next. They lie end to end in chunks of plain words,
// which can go to another machine as they are.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <new>
#include <stdexcept>
#include <utility>
#include <vector>

#include "resonart/runtime/kernels.hpp"
#include "resonart/runtime/memory.hpp"

namespace resonart {

/// Groups name their rows in 32 bits.
inline void check_row_count(std::size_t rows) {
    if (rows > UINT32_MAX) {
        throw std::invalid_argument("AgglomerativeART takes at most 4,294,967,295 rows");
    }
}

/// SplitMix64's output function (Steele, Lea and Flood 2014). All that looks random in
/// agglomeration is this, of a row's content and the level.
constexpr std::uint64_t mix(std::uint64_t value) {
    value += 0x9E3779B97F4A7C15U;
    value = (value ^ (value >> 30U)) * 0xBF58476D1CE4E5B9U;
    value = (value ^ (value >> 27U)) * 0x94D049BB133111EBU;
    return value ^ (value >> 31U);
}

/// Its payload follows it: a template or a centre, in whatever form its linkage has.
struct Group {
    /// The hash of the row that founded it, and that row.
    std::uint64_t key;
    std::uint32_t row;
    /// The size of the largest set, or the weight of the vectors.
    std::uint32_t weight;
    std::uint32_t entries;
    std::uint32_t words;

    template <class T>
    [[nodiscard]] const T* payload() const {
        return reinterpret_cast<const T*>(this + 1);
    }
};

inline bool are_copies(const Group& left, const Group& right) {
    const Word* first = left.payload<Word>();
    return left.key == right.key && left.words == right.words &&
           std::equal(first, first + left.words, right.payload<Word>());
}

inline constexpr std::size_t kGroupWords = sizeof(Group) / sizeof(Word);

using Groups = std::vector<const Group*>;

class Chunk {
   public:
    void reserve(std::size_t groups, std::size_t payload_words) {
        words_.reserve((groups * kGroupWords) + payload_words);
    }

    /// Returns the payload, which is zeros.
    template <class T>
    T* append(const Group& group) {
        const std::size_t start = words_.size();
        words_.resize(start + kGroupWords + group.words);
        return reinterpret_cast<T*>(new (&words_[start]) Group(group) + 1);
    }

    void append(const Group& group) {
        const auto* first = reinterpret_cast<const Word*>(&group);
        words_.insert(words_.end(), first, first + kGroupWords + group.words);
    }

    /// Gives each group the row that its present one is the place of.
    void rename(const std::vector<std::uint32_t>& rows) {
        for (std::size_t start = 0; start < words_.size();) {
            auto& group = reinterpret_cast<Group&>(words_[start]);
            group.row = rows[group.row];
            start += kGroupWords + group.words;
        }
    }

    [[nodiscard]] const std::vector<Word>& words() const { return words_; }

   private:
    std::vector<Word> words_;
};

struct ChunkView {
    ChunkView(const Word* first, std::size_t count) : begin(first), end(first + count) {}
    ChunkView(const Chunk& chunk)  // NOLINT(*-explicit-*)
        : ChunkView(chunk.words().data(), chunk.words().size()) {}
    explicit ChunkView(const Group& group)
        : ChunkView(reinterpret_cast<const Word*>(&group), kGroupWords + group.words) {}

    template <class Visit>
    void for_each(const Visit& visit) const {
        for (const Word* cursor = begin; cursor != end;) {
            const auto* group = reinterpret_cast<const Group*>(cursor);
            // Each header gives the next one's place, so the hardware would not run ahead.
            __builtin_prefetch(cursor + 256);
            __builtin_prefetch(cursor + 264);
            visit(*group);
            cursor += kGroupWords + group->words;
        }
    }

    [[nodiscard]] std::size_t count() const {
        std::size_t counted = 0;
        for_each([&](const Group& /*group*/) { ++counted; });
        return counted;
    }

    [[nodiscard]] Groups groups() const {
        Groups listed;
        for_each([&](const Group& group) { listed.push_back(&group); });
        return listed;
    }

    const Word* begin;
    const Word* end;
};

using Chunks = std::vector<ChunkView>;

/// Chunks that are the caller's, or that go with this.
class HeldGroups {
   public:
    explicit HeldGroups(Chunks views) : views_(std::move(views)) {}
    explicit HeldGroups(std::vector<Chunk> chunks)
        : owned_(std::move(chunks)), views_(owned_.begin(), owned_.end()) {}
    HeldGroups(HeldGroups&&) = default;
    HeldGroups& operator=(HeldGroups&&) = default;
    ~HeldGroups() = default;

    [[nodiscard]] const Chunks& views() const { return views_; }

    [[nodiscard]] std::size_t words() const {
        std::size_t sum = 0;
        for (const ChunkView view : views_) {
            sum += view.end - view.begin;
        }
        return sum;
    }

    [[nodiscard]] std::vector<Chunk> release() && {
        if (owned_.empty()) {
            for (const ChunkView view : views_) {
                view.for_each(
                    [to = &owned_.emplace_back()](const Group& group) { to->append(group); });
            }
        }
        return std::move(owned_);
    }

   private:
    std::vector<Chunk> owned_;
    Chunks views_;
};

/// Of chunks, or of views of them.
template <class Chunked>
Groups groups_in(const std::vector<Chunked>& chunks) {
    Groups groups;
    for (const ChunkView chunk : chunks) {
        chunk.for_each([&](const Group& group) { groups.push_back(&group); });
    }
    return groups;
}

}  // namespace resonart
