// ART1 on bit-packed templates.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "resonart/data/table.hpp"
#include "resonart/rules/art1_equations.hpp"
#include "resonart/screens/bit_screen.hpp"

namespace resonart {

class Art1 : public Art1Equations<Table<Word>> {
   public:
    using Screen = BitScreen<Art1>;

    struct Input {
        AlignedVector<Word> words;
        std::uint32_t size = 0;

        [[nodiscard]] const Word* data() const { return words.data(); }
    };

    explicit Art1(std::size_t width, double l = 2.0, Art1Match match = Art1Match::kOfInput)
        : Art1Equations(width, divide_up(width, 8), Storage(divide_up(width, kWordBits)), l,
                        match) {}

    void restore(Storage templates, NamedArrays arrays) {
        sizes_.resize(templates.size());
        Art1Equations::restore(std::move(templates), std::move(arrays));
        for (std::size_t category = 0; category < sizes_.size(); ++category) {
            sizes_[category] = count_ones(prototypes_[category]);
        }
    }

    [[nodiscard]] const std::vector<std::uint32_t>& template_sizes() const { return sizes_; }

    bool encode(const Rows& rows, std::size_t row, Input& input) const {
        input.words.resize(prototypes_.stride());
        rows.read_bits(row, kernels(), input.words.data());
        input.size = count_ones(input.words.data());
        return input.size > 0;
    }

    [[nodiscard]] Node<Choice> activate(const Input& input, Category category) const {
        return activate(
            input.size, category,
            kernels().overlap(input.words.data(), prototypes_[category], prototypes_.stride()));
    }

    /// For the screen, which has counted the overlap already.
    [[nodiscard]] Node<Choice> activate(std::uint32_t input_size, Category category,
                                        std::uint32_t overlap) const {
        return {choice(overlap, sizes_[category]), match(overlap, input_size, category), category};
    }

    bool learn(const Input& input, const Node<Choice>& winner) {
        if (has_learned(winner)) {
            return note_member(winner.category, input.size);
        }
        Word* words = prototypes_[winner.category];
        const std::size_t count = prototypes_.columns();
        for (std::size_t word = 0; word < count; ++word) {
            words[word] &= input.words[word];
        }
        sizes_[winner.category] = winner.choice.overlap;
        note_member(winner.category, input.size);
        return true;
    }

    void commit(const Input& input) {
        make_room(sizes_);
        add_category(input.size, [&] { prototypes_.append(input.words.data()); });
        sizes_.push_back(input.size);
    }

    [[nodiscard]] double gap_between(Category left, Category right) const {
        return gap_of(
            kernels().overlap(prototypes_[left], prototypes_[right], prototypes_.stride()),
            sizes_[left] + sizes_[right]);
    }

   private:
    [[nodiscard]] std::uint32_t count_ones(const Word* words) const {
        return kernels().overlap(words, words, prototypes_.stride());
    }

    std::vector<std::uint32_t> sizes_;
};

}  // namespace resonart
