// ART1 on bit-packed templates.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "resonart/dispatch.hpp"
#include "resonart/rules/art1_equations.hpp"
#include "resonart/screens/bit_screen.hpp"
#include "resonart/table.hpp"

namespace resonart {

class Art1 : public Art1Equations {
   public:
    using Screen = BitScreen<Art1>;

    struct Input {
        AlignedVector<Word> words;
        std::uint32_t size = 0;

        [[nodiscard]] const Word* data() const { return words.data(); }
    };

    explicit Art1(std::size_t width, double l = 2.0)
        : Art1Equations(l), width_(width), templates_(divide_up(width, kWordBits)) {}

    [[nodiscard]] Art1 with_prototypes(Table<Word> templates) const {
        Art1 rule(*this, std::move(templates));
        for (std::size_t category = 0; category < rule.templates_.size(); ++category) {
            rule.sizes_.push_back(count_ones(rule.templates_[category]));
        }
        return rule;
    }

    [[nodiscard]] std::size_t width() const { return width_; }
    [[nodiscard]] std::size_t row_bytes() const { return divide_up(width_, 8); }
    [[nodiscard]] const Kernels& kernels() const { return *kernels_; }
    [[nodiscard]] const Table<Word>& prototypes() const { return templates_; }
    [[nodiscard]] const std::vector<std::uint32_t>& template_sizes() const { return sizes_; }

    bool encode(const Rows& rows, std::size_t row, Input& input) const {
        input.words.resize(templates_.stride());
        rows.read_bits(row, *kernels_, input.words.data());
        input.size = count_ones(input.words.data());
        return input.size > 0;
    }

    [[nodiscard]] Node<Choice> activate(const Input& input, Category category) const {
        return activate(
            input.size, category,
            kernels_->overlap(input.words.data(), templates_[category], templates_.stride()));
    }

    /// For the screen, which has counted the overlap already.
    [[nodiscard]] Node<Choice> activate(std::uint32_t input_size, Category category,
                                        std::uint32_t overlap) const {
        return {choice(overlap, sizes_[category]), match(overlap, input_size), category};
    }

    bool learn(const Input& input, const Node<Choice>& winner) {
        if (has_learned(winner)) {
            return false;
        }
        Word* words = templates_[winner.category];
        const std::size_t count = templates_.columns();
        for (std::size_t word = 0; word < count; ++word) {
            words[word] &= input.words[word];
        }
        sizes_[winner.category] = winner.choice.overlap;
        return true;
    }

    void commit(const Input& input) {
        make_room(sizes_);
        templates_.append(input.words.data());
        sizes_.push_back(input.size);
    }

   private:
    Art1(const Art1& other, Table<Word> templates)
        : Art1Equations(other), width_(other.width_), templates_(std::move(templates)) {}

    [[nodiscard]] std::uint32_t count_ones(const Word* words) const {
        return kernels_->overlap(words, words, templates_.stride());
    }

    const Kernels* kernels_ = &choose_kernels();
    std::size_t width_;
    Table<Word> templates_;
    std::vector<std::uint32_t> sizes_;
};

}  // namespace resonart
