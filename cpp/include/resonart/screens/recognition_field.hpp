// The recognition field F2, as the search sees it: choose a winner, or reset it.
#pragma once

#include <optional>

#include "resonart/art/long_term_memory.hpp"
#include "resonart/screens/shortlist.hpp"

namespace resonart {

/// F2 without the nodes that a screen has shown to fail vigilance. The search would only reset
/// those, so it ends on the same node.
template <class Rule>
class RecognitionField {
   public:
    using Candidate = Node<typename Rule::Choice>;
    using List = Shortlist<typename Rule::Choice>;
    static constexpr bool kGoesByChoice = true;

    RecognitionField(const LongTermMemory<Rule>& memory, const typename Rule::Input& input,
                     List& shortlist)
        : memory_(memory), input_(input), list_(&shortlist) {}

    std::optional<Candidate> highest_choice(double vigilance) {
        // Match tracking with a negative epsilon can lower vigilance after raising it.
        if (vigilance < list_->vigilance()) {
            list_in_full(vigilance);
        }
        const auto activate = [&](Category category) {
            return memory_.rule().activate(input_, category);
        };
        for (;;) {
            const Candidate* best = list_->best(activate);
            if (best == nullptr) {
                if (list_->is_complete()) {
                    return std::nullopt;
                }
                list_in_full(vigilance);
            } else if (winner_ && !outranks(*winner_, *best)) {
                list_->set_best_aside();  // Reset before the list was made again.
            } else {
                winner_ = *best;
                return winner_;
            }
        }
    }

    void reset() { list_->set_best_aside(); }

   private:
    void list_in_full(double vigilance) {
        list_ = &full_list_;
        list_->open(vigilance, List::kUnlimited);
        memory_.screen().scan(memory_.rule(), input_, *list_);
    }

    const LongTermMemory<Rule>& memory_;
    const typename Rule::Input& input_;
    List* list_;
    List full_list_;
    std::optional<Candidate> winner_;
};

}  // namespace resonart
