// The screen for packed binary rows.
//
// It counts across lanes instead of along a row: a group of rows is transposed, so that one vector
// holds one feature of them all. A template's features are then walked, rarest first, adding up
// each row's misses. Templates erode to about the overlap that a row needs, so most walks leave no
// row standing after 8 features.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "resonart/art/node.hpp"
#include "resonart/data/signature.hpp"
#include "resonart/data/table.hpp"
#include "resonart/runtime/dispatch.hpp"
#include "resonart/screens/in_lanes.hpp"
#include "resonart/screens/screen.hpp"

namespace resonart {

template <class Rule>
class BitScreen : public NoScreen<Rule> {
   public:
    class Lanes;
    template <class Sink>
    using Loop = InLanes<Rule, Sink>;
    static constexpr bool kHasLanes = true;
    static constexpr bool kPrunes = true;

    explicit BitScreen(const Rule& rule)
        : NoScreen<Rule>(rule),
          lanes_(rule.width() <= kWidestBitLanes ? 8 * rule.kernels().vector_bytes : 0),
          row_bytes_(rule.row_bytes()),
          founders_with_(lanes_ > 0 ? rule.width() : 0) {
        expect(&requirements);
    }

    [[nodiscard]] std::size_t lanes() const { return lanes_; }

    [[nodiscard]] std::size_t block_rows(Category categories, std::size_t threads) const {
        // Each newborn is screened against its own block serially, so blocks grow with the network.
        const std::size_t wanted = std::clamp<std::size_t>(categories / 4, 1024, 4096);
        const std::size_t affordable = divide_up(kBlockBytes, row_bytes_);
        const std::size_t groups_for_all = std::max<std::size_t>(lanes_, 1) * threads;
        return round_up(std::min(wanted, affordable), groups_for_all);
    }

    static bool screens_ahead(Category /*categories*/) { return true; }

    /// Rows of one size need the same overlap, and so drop out of a walk together.
    static std::uint32_t kind_of(const typename Rule::Input& input) { return input.size; }

    void reserve(const Rule& /*rule*/, const typename Rule::Input& /*input*/, Category category) {
        if (category == signatures_.size()) {
            make_room(signatures_);
            rarest_.reserve(lanes_ > 0 ? 1 : 0);
        }
    }

    void prefetch(Category category) const {
        resonart::prefetch(&signatures_[category], sizeof(Signature));
        if (lanes_ > 0) {
            resonart::prefetch(rarest_, category);
        }
    }

    void update(const Rule& rule, Category category) {
        const Word* words = rule.prototypes()[category];
        signatures_.resize(std::max<std::size_t>(signatures_.size(), category + 1));
        signatures_[category] = signature_of(rule, words);
        if (lanes_ == 0) {
            return;
        }
        const std::uint16_t padding = padding_feature(rule);
        if (category == rarest_.size()) {
            list_rarest(rule, category, true, rarest_.append());
            return;
        }
        std::uint16_t* list = rarest_[category];
        std::size_t kept = 0;
        for (std::size_t entry = 0; entry < kListedFeatures && list[entry] != padding; ++entry) {
            list[kept] = list[entry];
            kept += (words[list[entry] / kWordBits] >> (list[entry] % kWordBits)) & 1U;
        }
        std::fill(list + kept, list + kListedFeatures, padding);
        // The kernel takes a short template's list to be whole, and walks half of a long one's.
        const std::size_t size = rule.template_sizes()[category];
        if (kept < (size <= kListedFeatures ? size : kListedFeatures / 2)) {
            list_rarest(rule, category, false, list);
        }
    }

    /// A function that bounds a category's activation for this input, without reading its template.
    [[nodiscard]] auto bounds_for(const Rule& rule, const typename Rule::Input& input) const {
        return [&, signature = signature_of(rule, input.data())](Category category) {
            const std::uint32_t misses =
                signatures_[category].least_misses(signature, rule.kernels());
            auto bound =
                rule.activate(input.size, category, rule.template_sizes()[category] - misses);
            bound.exact = false;
            return bound;
        };
    }

    template <class Sink>
    void scan(const Rule& rule, const typename Rule::Input& input, Sink& sink) const {
        auto offer = [&](Category category, std::uint32_t /*lane*/, std::int32_t overlap) {
            sink.offer(rule.activate(input.size, category, static_cast<std::uint32_t>(overlap)));
        };
        const auto count = static_cast<Category>(rule.prototypes().size());
        const Signature signature = signature_of(rule, input.data());
        for (Category first = sink.first(); first < count; first += kScanRun) {
            rule.kernels().scan_bits(input.data(), signature.words.data(),
                                     rule.needed_overlap(input.size, sink.vigilance(), sink.bar()),
                                     templates(rule), first, std::min(count, first + kScanRun),
                                     report_to(offer));
        }
    }

   private:
    /// The rule's choice must be ART1's, and its match at most the overlap's share of the input.
    static void requirements(const Rule& rule, std::uint32_t size, std::uint32_t overlap,
                             Category category) {
        expect<Table<Word>>(rule.prototypes());
        expect<std::vector<std::uint32_t>>(rule.template_sizes());
        expect<double>(rule.l_minus_one());
        expect<std::uint32_t>(rule.needed_overlap(size, /*vigilance=*/0.0, /*bar=*/0.0));
        expect<Node<typename Rule::Choice>>(rule.activate(size, category, overlap));
    }

    static constexpr std::size_t kBlockBytes = std::size_t{1} << 21U;
    static constexpr Category kScanRun = 1024;

    static Signature signature_of(const Rule& rule, const Word* words) {
        return {words, rule.prototypes().stride()};
    }

    static std::uint16_t padding_feature(const Rule& rule) {
        return static_cast<std::uint16_t>(rule.prototypes().columns() * kWordBits);
    }

    [[nodiscard]] BitTemplates templates(const Rule& rule) const {
        return {rule.prototypes()[0],
                rule.prototypes().stride(),
                rule.template_sizes().data(),
                rarest_[0],
                reinterpret_cast<const Word*>(signatures_.data()),
                static_cast<std::uint32_t>(std::min<double>(rule.l_minus_one(), kWidestBitLanes))};
    }

    /// Rarity is judged by the rows that founded categories. It bears on speed alone, so a
    /// counting sort by its logarithm is order enough, and of a long template a sample will do.
    void list_rarest(const Rule& rule, Category category, bool is_newborn, std::uint16_t* list) {
        constexpr std::size_t kTiers = 33;
        const auto tier_of = [&](std::size_t feature) {
            return static_cast<std::size_t>(31 - __builtin_clz(founders_with_[feature] | 1U));
        };
        std::array<std::uint16_t, kWidestBitLanes + 8>
            features;  // NOLINT(*-member-init): filled next
        rule.kernels().list_features(rule.prototypes()[category], rule.prototypes().columns(),
                                     features.data());
        const std::size_t count = rule.template_sizes()[category];
        const std::size_t step = std::max<std::size_t>(count / (2 * kListedFeatures), 1);
        std::array<std::uint32_t, kTiers> starts{};
        for (std::size_t entry = category % step; entry < count; entry += step) {
            founders_with_[features[entry]] += is_newborn ? 1 : 0;
            ++starts[tier_of(features[entry]) + 1];
        }
        std::partial_sum(starts.begin(), starts.end(), starts.begin());
        std::fill_n(list, kListedFeatures, padding_feature(rule));
        for (std::size_t entry = category % step; entry < count; entry += step) {
            const std::uint32_t place = starts[tier_of(features[entry])]++;
            if (place < kListedFeatures) {
                list[place] = features[entry];
            }
        }
    }

    std::size_t lanes_;
    std::size_t row_bytes_;
    std::vector<std::uint32_t> founders_with_;
    AlignedVector<Signature> signatures_;
    Table<std::uint16_t> rarest_{kListedFeatures};
};

template <class Rule>
class BitScreen<Rule>::Lanes {
   public:
    template <class InputOf>
    void load(const Rule& rule, const BitScreen& screen, std::size_t count,
              const InputOf& input_of) {
        const std::size_t vector_words = screen.lanes() / kWordBits;
        const std::size_t words = rule.prototypes().columns();
        lacks_.resize(((words * kWordBits) + 1) * vector_words);
        demand_planes_.resize(kWordBits * vector_words);
        pointers_.resize(count);
        sizes_.resize(count);
        demands_.resize(count);
        for (std::size_t lane = 0; lane < count; ++lane) {
            pointers_[lane] = input_of(lane).words.data();
            sizes_[lane] = input_of(lane).size;
        }
        rule.kernels().transpose_inverted(pointers_.data(), count, words, lacks_.data());
    }

    void demand(const Rule& rule, std::size_t lane, double vigilance, double bar) {
        // Rounded down, and a little further, so that no category at the bar is lost.
        constexpr double kSteps = 1U << kBarBits;
        const auto steps = static_cast<Word>(std::clamp((bar * kSteps) - 1e-6, 0.0, kSteps - 1));
        demands_[lane] = rule.needed_overlap(sizes_[lane], vigilance, bar) | (steps << kNeededBits);
        demands_changed_ = true;
    }

    template <class Visit>
    void screen(const Rule& rule, const BitScreen& screen, Category first, Category last,
                const Visit& visit) {
        if (std::exchange(demands_changed_, false)) {
            transpose_demands(rule);
        }
        auto report = [&](Category category, std::uint32_t lane, std::int32_t overlap) {
            visit(lane, rule.activate(sizes_[lane], category, static_cast<std::uint32_t>(overlap)));
        };
        rule.kernels().screen_bit_lanes(view_, screen.templates(rule), first, last,
                                        report_to(report));
    }

   private:
    void transpose_demands(const Rule& rule) {
        const std::size_t count = demands_.size();
        view_ = {lacks_.data(),
                 padding_feature(rule),
                 demand_planes_.data(),
                 count,
                 UINT32_MAX,
                 0,
                 UINT32_MAX,
                 0};
        for (std::size_t lane = 0; lane < count; ++lane) {
            pointers_[lane] = &demands_[lane];
            const auto needed = static_cast<std::uint32_t>(demands_[lane] % (1U << kNeededBits));
            const auto bar = static_cast<std::uint32_t>(demands_[lane] >> kNeededBits);
            view_.least_needed = std::min(view_.least_needed, needed);
            view_.most_needed = std::max(view_.most_needed, needed);
            view_.least_bar = std::min(view_.least_bar, bar);
            view_.most_bar = std::max(view_.most_bar, bar);
        }
        rule.kernels().transpose_inverted(pointers_.data(), count, 1, demand_planes_.data());
    }

    AlignedVector<Word> lacks_;
    AlignedVector<Word> demand_planes_;
    std::vector<const Word*> pointers_;
    std::vector<std::uint32_t> sizes_;
    std::vector<Word> demands_;
    bool demands_changed_ = false;
    BitLanes view_{};
};

}  // namespace resonart
