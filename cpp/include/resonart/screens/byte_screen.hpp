// The screen for dense real rows. Rows and prototypes are quantised to bytes, which a CPU works
// through several times as fast as floats. `Bound` turns a sum over the bytes into a value that the
// exact one cannot exceed, so nothing that would pass is lost.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>
#include <vector>

#include "resonart/art/node.hpp"
#include "resonart/data/table.hpp"
#include "resonart/runtime/dispatch.hpp"
#include "resonart/screens/in_lanes.hpp"
#include "resonart/screens/screen.hpp"

namespace resonart {

/// Up to kByteLanes rows of bytes, laid out as the kernels read them.
class RowLanes {
   public:
    /// For rows of so many quads.
    void reset(std::size_t quads) {
        quads_ = quads;
        count_ = 0;
        bytes_.resize(quads * kByteLanes * kQuad);
        terms_.needed.fill(static_cast<float>(kInfinity));  // No spare lane keeps a tile going.
    }

    void add(const void* row, const RowTerms<float>& terms) {
        std::uint8_t* out = bytes_.data() + (count_ * kQuad);
        const auto* bytes = static_cast<const std::uint8_t*>(row);
        for (std::size_t quad = 0, quads = quads_; quad < quads; ++quad) {
            std::memcpy(out + (quad * kByteLanes * kQuad), bytes + (quad * kQuad), kQuad);
        }
        set_terms(count_++, terms);
    }

    [[nodiscard]] RowTerms<float> terms_of(std::size_t lane) const {
        return {terms_.needed[lane], terms_.bar[lane], terms_.step[lane], terms_.length[lane],
                terms_.error[lane]};
    }

    void set_terms(std::size_t lane, const RowTerms<float>& terms) {
        terms_.needed[lane] = terms.needed;
        terms_.bar[lane] = terms.bar;
        terms_.step[lane] = terms.step;
        terms_.length[lane] = terms.length;
        terms_.error[lane] = terms.error;
    }

    [[nodiscard]] ByteLanes view() const {
        return {bytes_.data(),
                quads_,
                count_,
                {terms_.needed.data(), terms_.bar.data(), terms_.step.data(), terms_.length.data(),
                 terms_.error.data()}};
    }

   private:
    alignas(kAlignment) RowTerms<std::array<float, kByteLanes>> terms_{};
    AlignedVector<std::uint8_t> bytes_;
    std::size_t quads_ = 0;
    std::size_t count_ = 0;
};

template <class Rule, class Bound>
class ByteScreen : public NoScreen<Rule> {
   public:
    class Lanes;
    template <class Sink>
    using Loop = InLanes<Rule, Sink>;
    static constexpr bool kHasLanes = true;
    static constexpr bool kPrunes = true;

    explicit ByteScreen(const Rule& rule) : ByteScreen(rule, Bound(rule), rule.width()) {}

    ByteScreen(const Rule& rule, Bound bound, std::size_t columns)
        : NoScreen<Rule>(rule),
          bound_(std::move(bound)),
          bytes_(columns, Bound::kHasTwoParts ? columns : 0) {
        expect(&Bound::template requirements<Rule>);
    }

    /// A screen of the rule's prototypes as they stand.
    static ByteScreen filled(const Rule& rule, Bound bound, std::size_t columns) {
        ByteScreen screen(rule, std::move(bound), columns);
        for (Category category = 0; category < rule.prototypes().size(); ++category) {
            stop_if_cancelled();
            screen.update(rule, category);
        }
        return screen;
    }

    static std::size_t lanes() { return kByteLanes; }

    [[nodiscard]] std::size_t block_rows(Category categories, std::size_t threads) const {
        // A prototype that moves is screened against the rest of its block, serially. So blocks
        // stay small beside the network, and a small network is better scanned row by row.
        const std::size_t groups =
            std::clamp<std::size_t>(categories / (32 * kByteLanes * threads), 1, 8);
        const std::size_t affordable = divide_up(kBlockBytes, bytes_.columns() * sizeof(double));
        return std::min(groups * kByteLanes * threads, affordable);
    }

    static bool screens_ahead(Category categories) { return categories >= 32; }
    [[nodiscard]] bool is_small(Category categories) const {
        return categories < 256 && bytes_.columns() < 512;
    }

    void reserve(const Rule& /*rule*/, const typename Rule::Input& /*input*/, Category category) {
        if (category == terms_.size()) {
            make_room(terms_);
            bytes_.reserve(1);
        }
    }

    void prefetch(Category category) const { resonart::prefetch(bytes_, category); }

    void update(const Rule& rule, Category category) {
        if (category == terms_.size()) {
            terms_.emplace_back();
            bytes_.append();
        }
        terms_[category] =
            bound_.encode_prototype(rule, category, bytes_[category], bytes_.extra(category));
    }

    template <class Sink>
    void scan(const Rule& rule, const typename Rule::Input& input, Sink& sink) const {
        thread_local AlignedVector<std::uint8_t> row;
        row.assign(part(), 0);
        RowTerms<float> terms = bound_.encode_row(rule, input, row.data());
        Bound::demand(rule, input, sink.vigilance(), sink.bar(), terms);
        auto offer = [&](Category category, std::uint32_t /*lane*/, std::int32_t sum) {
            if (sink.offer(node(rule, input, terms, category, sum))) {
                Bound::demand(rule, input, sink.vigilance(), sink.bar(), terms);
            }
        };
        const auto count = static_cast<Category>(terms_.size());
        for (Category first = sink.first(); first < count; first += kScanRun) {
            Bound::kernels(rule).scan(row.data(), terms, prototypes(), first,
                                      std::min(count, first + kScanRun), report_to(offer));
        }
    }

   private:
    static constexpr std::size_t kBlockBytes = std::size_t{1} << 25U;
    static constexpr Category kScanRun = 64;
    /// Up to this width, the exact values cost no more than a bound does. Nor is a bound from only
    /// some of the columns good enough to rank by.
    static constexpr std::size_t kNarrow = 32;

    [[nodiscard]] std::size_t part() const { return Table<std::uint8_t>::padded(bytes_.columns()); }

    [[nodiscard]] BytePrototypes prototypes() const {
        return {bytes_[0], bytes_.stride(), part(), terms_.data()};
    }

    [[nodiscard]] Node<double> node(const Rule& rule, const typename Rule::Input& input,
                                    const RowTerms<float>& row, Category category,
                                    std::int32_t sum) const {
        return bytes_.columns() <= kNarrow || bytes_.columns() < rule.width()
                   ? rule.activate(input, category)
                   : Bound::node(rule, input, row, category, terms_[category], sum);
    }

    Bound bound_;
    Table<std::uint8_t> bytes_;
    std::vector<PrototypeTerms> terms_;
};

template <class Rule, class Bound>
class ByteScreen<Rule, Bound>::Lanes {
   public:
    template <class InputOf>
    void load(const Rule& rule, const ByteScreen& screen, std::size_t count,
              const InputOf& input_of) {
        rows_.reset(divide_up(screen.bytes_.columns(), kQuad));
        row_.resize(screen.part());
        for (std::size_t lane = 0; lane < count; ++lane) {
            inputs_[lane] = &input_of(lane);
            rows_.add(row_.data(), screen.bound_.encode_row(rule, *inputs_[lane], row_.data()));
        }
    }

    void demand(const Rule& rule, std::size_t lane, double vigilance, double bar) {
        RowTerms<float> terms = rows_.terms_of(lane);
        Bound::demand(rule, *inputs_[lane], vigilance, bar, terms);
        rows_.set_terms(lane, terms);
    }

    template <class Visit>
    void screen(const Rule& rule, const ByteScreen& screen, Category first, Category last,
                const Visit& visit) {
        auto report = [&](Category category, std::uint32_t lane, std::int32_t sum) {
            visit(lane, screen.node(rule, *inputs_[lane], rows_.terms_of(lane), category, sum));
        };
        Bound::kernels(rule).screen(rows_.view(), screen.prototypes(), first, last,
                                    report_to(report));
    }

   private:
    RowLanes rows_;
    std::array<const typename Rule::Input*, kByteLanes> inputs_{};
    AlignedVector<std::uint8_t> row_;
};

}  // namespace resonart
