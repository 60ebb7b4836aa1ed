// A set as a group's payload, in the least room: a list of 16 or 32 bits a feature, or a bitmap.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "resonart/agglomeration/groups.hpp"
#include "resonart/data/table.hpp"

namespace resonart {

class SetCoding {
   public:
    explicit SetCoding(std::size_t width)
        : bitmap_words_(static_cast<std::uint32_t>(divide_up(width, kWordBits))),
          is_narrow_(width <= std::size_t{UINT16_MAX} + 1) {}

    [[nodiscard]] std::uint32_t words_for(std::uint32_t entries) const {
        return std::min(bitmap_words_, is_narrow_ ? (entries + 3) / 4 : (entries + 1) / 2);
    }

    /// `group` needs no `words`. The features ascend.
    template <class T>
    void append(Group group, const T* features, Chunk& chunk) const {
        group.words = words_for(group.entries);
        if (group.words == bitmap_words_) {
            Word* bits = chunk.append<Word>(group);
            std::for_each_n(features, group.entries, [=](T feature) {
                bits[feature / kWordBits] |= Word{1} << (feature % kWordBits);
            });
        } else if (is_narrow_) {
            std::copy_n(features, group.entries, chunk.append<std::uint16_t>(group));
        } else {
            std::copy_n(features, group.entries, chunk.append<Feature>(group));
        }
    }

    void read(const Group& group, Feature* out) const {
        if (group.words == bitmap_words_) {
            for (std::uint32_t word = 0; word < bitmap_words_; ++word) {
                for (Word bits = group.payload<Word>()[word]; bits != 0; bits &= bits - 1) {
                    *out++ = (word * Feature{kWordBits}) + __builtin_ctzll(bits);
                }
            }
        } else if (is_narrow_) {
            std::copy_n(group.payload<std::uint16_t>(), group.entries, out);
        } else {
            std::copy_n(group.payload<Feature>(), group.entries, out);
        }
    }

    [[nodiscard]] std::vector<Feature> features(const Group& group) const {
        std::vector<Feature> listed(group.entries);
        read(group, listed.data());
        return listed;
    }

    /// A function that says whether the group holds a feature. It lasts until this thread's next.
    [[nodiscard]] auto holding(const Group& group) const {
        // Marks are never wiped: each call has a new one.
        thread_local std::vector<std::uint64_t> marks(std::size_t{UINT16_MAX} + 2);
        std::uint64_t* const marked = marks.data();
        const std::uint64_t mark = ++marks.back();
        if (is_narrow_ && group.words < bitmap_words_) {
            std::for_each_n(group.payload<std::uint16_t>(), group.entries,
                            [=](std::uint16_t feature) { marked[feature] = mark; });
        }
        return [this, &group, marked, mark](Feature feature) {
            if (group.words == bitmap_words_) {
                return ((group.payload<Word>()[feature / kWordBits] >> (feature % kWordBits)) &
                        1U) != 0;
            }
            const auto* listed = group.payload<Feature>();
            return is_narrow_ ? marked[feature] == mark
                              : std::binary_search(listed, listed + group.entries, feature);
        };
    }

   private:
    std::uint32_t bitmap_words_;
    bool is_narrow_;
};

}  // namespace resonart
