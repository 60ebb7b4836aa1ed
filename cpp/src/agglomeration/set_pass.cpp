#include "set_pass.hpp"

#include <algorithm>
#include <optional>

#include "resonart/rules/art1_equations.hpp"
#include "resonart/screens/tile_screen.hpp"

namespace resonart {
namespace {

/// Writes the features that both have, and returns their number. `out` needs room for one more.
std::uint32_t intersect(const Feature* left, std::uint32_t left_size, const Feature* right,
                        std::uint32_t right_size, Feature* out) {
    std::uint32_t shared = 0;
    for (std::uint32_t i = 0, j = 0; i < left_size && j < right_size;) {
        const Feature a = left[i];
        const Feature b = right[j];
        out[shared] = a;
        shared += static_cast<std::uint32_t>(a == b);
        i += static_cast<std::uint32_t>(a <= b);
        j += static_cast<std::uint32_t>(b <= a);
    }
    return shared;
}

class SetPass {
   public:
    SetPass(const Groups& shard, std::size_t width, double l, TileScreen& screen)
        : coding_(width),
          l_minus_one_(l - 1.0),
          screen_(screen),
          input_(shard.back()->weight),
          template_(input_.size()),
          shared_(input_.size() + 1) {
        screen_.reset(width, shard[shard.size() / 2]->weight);
        categories_.reserve(shard.size());
        sizes_.reserve(shard.size());
    }

    void present(const Group& group, double vigilance, Merges& merges) {
        coding_.read(group, input_.data());
        if (group.weight != weight_) {
            weight_ = group.weight;
            needed_ = least_overlap(weight_, vigilance);
        }
        const std::optional<Node<Art1Choice>> winner = search(group.entries);
        if (!winner) {
            screen_.commit();
            categories_.push_back({&group, kUnchanged, weight_});
            sizes_.push_back(group.entries);
            return;
        }
        const Category category = winner->category;
        const std::uint32_t overlap = winner->choice.overlap;
        if (overlap < sizes_[category]) {
            const Feature* before = template_of(category);
            intersect(input_.data(), group.entries, before, sizes_[category], shared_.data());
            screen_.replace(category, before, sizes_[category], shared_.data(), overlap);
            if (categories_[category].learned == kUnchanged) {
                categories_[category].learned = learned_.size();
                learned_.resize(learned_.size() + overlap);
            }
            std::copy_n(shared_.data(), overlap, &learned_[categories_[category].learned]);
            sizes_[category] = overlap;
        }
        categories_[category].weight = weight_;
        merges.push_back({group.key, static_cast<double>(overlap) / weight_, group.row,
                          categories_[category].founder->row});
    }

    [[nodiscard]] Chunk groups() const {
        std::size_t words = 0;
        for (const std::uint32_t size : sizes_) {
            words += coding_.words_for(size);
        }
        Chunk chunk;
        chunk.reserve(sizes_.size(), words);
        for (std::size_t category = 0; category < sizes_.size(); ++category) {
            prefetch(categories_[std::min(category + 8, sizes_.size() - 1)].founder,
                     2 * kAlignment);
            const auto& [founder, learned, weight] = categories_[category];
            const Group group{founder->key, founder->row, weight, sizes_[category], founder->words};
            if (learned == kUnchanged) {
                std::copy_n(founder->payload<Word>(), group.words, chunk.append<Word>(group));
            } else {
                coding_.append(group, &learned_[learned], chunk);
            }
        }
        return chunk;
    }

   private:
    static constexpr std::size_t kUnchanged = SIZE_MAX;

    struct SetCategory {
        const Group* founder;
        /// Where its template starts in `learned_`, once that is no longer the founder's.
        std::size_t learned;
        std::uint32_t weight;
    };

    const Feature* template_of(Category category) {
        if (categories_[category].learned != kUnchanged) {
            return &learned_[categories_[category].learned];
        }
        coding_.read(*categories_[category].founder, template_.data());
        return template_.data();
    }

    /// The highest choice among the categories that pass, where a search with resets would end.
    std::optional<Node<Art1Choice>> search(std::uint32_t size) {
        std::optional<Node<Art1Choice>> best;
        auto offer = [&](Category category, std::uint32_t /*lane*/, std::int32_t beyond) {
            const std::uint32_t overlap = std::min(needed_ + beyond, sizes_[category]);
            Node<Art1Choice> node{{l_minus_one_, overlap, sizes_[category]}, 0.0, category};
            if (!screen_.is_exact() && (!best || outranks(node, *best))) {
                node.choice.overlap = intersect(input_.data(), size, template_of(category),
                                                sizes_[category], shared_.data());
            }
            if (node.choice.overlap >= needed_ && (!best || outranks(node, *best))) {
                best = node;
            }
        };
        screen_.scan(input_.data(), size, needed_, report_to(offer));
        return best;
    }

    SetCoding coding_;
    double l_minus_one_;
    TileScreen& screen_;
    std::vector<SetCategory> categories_;
    std::vector<std::uint32_t> sizes_;
    std::vector<Feature> learned_;
    std::vector<Feature> input_;
    std::vector<Feature> template_;
    std::vector<Feature> shared_;
    std::uint32_t weight_ = 0;
    std::uint32_t needed_ = 0;
};

}  // namespace

Chunk merge_sets(const Groups& shard, std::size_t width, double l, double vigilance,
                 Merges& merges) {
    thread_local TileScreen screen;  // Fresh tiles for each shard would cost their page faults.
    SetPass pass(shard, width, l, screen);
    const Group* previous = nullptr;
    for (std::size_t index = 0; index < shard.size(); ++index) {
        stop_if_cancelled();
        prefetch(shard[std::min(index + 4, shard.size() - 1)], 3 * kAlignment);
        const Group& group = *shard[index];
        if (previous != nullptr && are_copies(group, *previous)) {
            merges.push_back({group.key, 1.0, group.row, previous->row});
        } else {
            pass.present(group, vigilance, merges);
            previous = &group;
        }
    }
    return pass.groups();
}

}  // namespace resonart
