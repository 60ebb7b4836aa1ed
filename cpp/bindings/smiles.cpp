// Which SMILES are ordinary: those that RDKit is sure to read, and whose bits chematic may give.
// chematic's bulk call checks neither valences nor aromatic rings, and its own check takes three
// times as long as a fingerprint. "No" is always a safe answer, since RDKit then decides.
#include <pybind11/stl.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "call.hpp"
#include "input.hpp"

namespace resonart::bindings {
namespace {

/// Its valences when it has a charge of -1, 0 and 1, as digits in ascending order.
struct Element {
    std::string_view symbol;
    std::array<std::string_view, 3> valences;
};

constexpr std::array<Element, 15> kElements{{
    {"c", {"", "4", ""}},
    {"Cl", {"", "1", ""}},
    {"C", {"", "4", ""}},
    {"O", {"1", "2", "3"}},
    {"N", {"2", "3", "4"}},
    {"n", {"2", "3", "4"}},
    {"F", {"", "1", ""}},
    {"Si", {"", "4", ""}},
    {"S", {"1", "246", "35"}},
    {"s", {"", "2", ""}},
    {"o", {"", "2", ""}},
    {"Br", {"", "1", ""}},
    {"I", {"", "1", ""}},
    {"P", {"", "35", "4"}},
    {"B", {"4", "3", ""}},
}};

class SmilesCheck {
   public:
    bool is_ordinary(std::string_view smiles) {
        constexpr std::size_t kLongest = 1000;
        rest_ = smiles;
        atoms_.clear();
        steps_left_ = 20 * kLongest;
        next_ring_ = 1;
        return smiles.size() <= kLongest && read_chain() && has_usual_valences() && kekulize(0);
    }

   private:
    static constexpr int kNone = -1;

    struct Atom {
        std::string_view valences;
        bool is_aromatic;
        bool is_bracketed;
        /// The orders of its bonds, an aromatic one as 1, and any hydrogens that are written.
        int valence = 0;
        int degree = 0;
        /// Those with which it has an aromatic bond come first.
        int aromatic_degree = 0;
        std::array<int, 6> neighbours{};
        bool needs_double_bond = false;
        /// A bit for each aromatic ring that it is known to lie on.
        std::uint64_t rings = 0;
    };

    /// Takes the next character if it is one of these, and gives its place among them.
    int take(std::string_view characters) {
        for (std::size_t place = 0; place < characters.size() && !rest_.empty(); ++place) {
            if (characters[place] == rest_[0]) {
                rest_.remove_prefix(1);
                return static_cast<int>(place);
            }
        }
        return kNone;
    }

    /// 0 if none is written.
    int read_bond() { return std::array{0, 1, 1, 1, 2, 3}[take("-/\\=#") + 1]; }

    bool read_atom() {
        const bool is_bracketed = take("[") != kNone;
        const auto* element = std::find_if(kElements.begin(), kElements.end(), [&](auto& known) {
            return !rest_.empty() && rest_[0] == known.symbol[0] &&
                   rest_.substr(0, known.symbol.size()) == known.symbol;
        });
        if (element == kElements.end() || (element->symbol == "Si" && !is_bracketed)) {
            return false;
        }
        rest_.remove_prefix(element->symbol.size());
        Atom& atom = atoms_.emplace_back(
            Atom{element->valences[1], element->symbol[0] >= 'a', is_bracketed});
        if (is_bracketed) {
            take("@");
            take("@");
            atom.valence = take("H") == kNone ? 0 : take("23") + 2;
            atom.valences = element->valences[std::array{1, 0, 2}[take("-+") + 1]];
        }
        return !atom.valences.empty() && (!is_bracketed || take("]") != kNone);
    }

    bool add_bond(int left, int right, int order) {
        const bool joins_aromatics = atoms_[left].is_aromatic && atoms_[right].is_aromatic;
        for (const auto& [own, other] : {std::pair(left, right), std::pair(right, left)}) {
            Atom& atom = atoms_[own];
            const int* first = atom.neighbours.data();
            if (atom.degree == 6 || own == other || std::count(first, first + atom.degree, other)) {
                return false;
            }
            atom.valence += std::max(order, 1);
            atom.neighbours[atom.degree++] = other;
            if (joins_aromatics && order == 0) {
                std::swap(atom.neighbours[atom.aromatic_degree++],
                          atom.neighbours[atom.degree - 1]);
            }
        }
        return !joins_aromatics || order < 2;
    }

    /// One molecule, whose ring numbers are single digits that follow their atoms.
    bool read_chain() {
        // The atom that opened each ring, and the order that it gave.
        std::array<std::pair<int, int>, 10> rings;
        rings.fill({kNone, 0});
        branches_.clear();
        for (int previous = kNone, order = 0;;) {
            const auto atom = static_cast<int>(atoms_.size());
            if (!read_atom() || (previous != kNone && !add_bond(previous, atom, order))) {
                return false;
            }
            previous = atom;
            order = read_bond();
            for (int digit = 0; (digit = take("1234567890")) != kNone; order = read_bond()) {
                const auto [other, given] = std::exchange(rings[digit], {kNone, 0});
                if (other == kNone) {
                    rings[digit] = {atom, order};
                } else if ((order * given > 0 && order != given) ||
                           !add_bond(other, atom, std::max(order, given))) {
                    return false;
                }
            }
            for (; order == 0 && !branches_.empty() && take(")") != kNone; order = read_bond()) {
                previous = branches_.back();
                branches_.pop_back();
            }
            if (order == 0 && take("(") != kNone) {
                branches_.push_back(previous);
                order = read_bond();
            } else if (order == 0 && rest_.empty()) {
                const auto is_closed = [](auto& ring) { return ring.first == kNone; };
                return branches_.empty() && std::all_of(rings.begin(), rings.end(), is_closed);
            }
        }
    }

    bool has_usual_valences() {
        return std::all_of(atoms_.begin(), atoms_.end(), [](Atom& atom) {
            const auto is_usual = [&](int valence) {
                return std::count(atom.valences.begin(), atom.valences.end(), '0' + valence) > 0;
            };
            atom.needs_double_bond = atom.is_aromatic && !is_usual(atom.valence);
            const int valence = atom.valence + (atom.needs_double_bond ? 1 : 0);
            return (!atom.is_aromatic || atom.degree <= 3) &&
                   (atom.is_bracketed ? is_usual(valence) : '0' + valence <= atom.valences.back());
        });
    }

    /// Whether a path of aromatic bonds can go on from `atom` to close a ring of five or six.
    bool closes_ring(std::array<int, 6>& path, int length, int atom) {
        path[length++] = atom;
        const Atom& last = atoms_[atom];
        for (int place = 0; place < last.aromatic_degree && --steps_left_ > 0; ++place) {
            const int next = last.neighbours[place];
            if (next == path[0] ? length >= 5
                                : length < 6 && !std::count(&path[0], &path[length], next) &&
                                      closes_ring(path, length, next)) {
                atoms_[atom].rings |= next_ring_;
                return true;
            }
        }
        return false;
    }

    bool share_a_ring(int left, int right) {
        std::array<int, 6> path{left};
        if ((atoms_[left].rings & atoms_[right].rings) == 0 && closes_ring(path, 1, right)) {
            atoms_[left].rings |= std::exchange(next_ring_, next_ring_ << 1U);
        }
        return (atoms_[left].rings & atoms_[right].rings) != 0;
    }

    /// Whether each aromatic atom from `first` on lies on such a ring, and can have its double
    /// bond.
    bool kekulize(int first) {
        for (int own = first; own < static_cast<int>(atoms_.size()); ++own) {
            Atom& atom = atoms_[own];
            for (int place = 0; place < atom.aromatic_degree && --steps_left_ > 0; ++place) {
                const int next = atom.neighbours[place];
                Atom& other = atoms_[next];
                if (atom.rings == 0) {
                    share_a_ring(own, next);
                }
                if (atom.needs_double_bond && other.needs_double_bond && share_a_ring(own, next)) {
                    atom.needs_double_bond = other.needs_double_bond = false;
                    if (kekulize(own + 1)) {
                        return true;
                    }
                    atom.needs_double_bond = other.needs_double_bond = true;
                }
            }
            if (atom.is_aromatic && (atom.needs_double_bond || atom.rings == 0)) {
                return false;
            }
        }
        return true;
    }

    std::string_view rest_;
    std::vector<Atom> atoms_;
    std::vector<int> branches_;
    std::ptrdiff_t steps_left_ = 0;
    std::uint64_t next_ring_ = 1;
};

}  // namespace

void bind_smiles(py::module_& module) {
    module.def(
        "are_ordinary_smiles",
        [](const std::vector<std::string_view>& smiles, const Call& call) {
            const Output<bool> answers(std::vector{smiles.size()});
            call.run(
                [&](Workers& workers) {
                    workers.for_ranges(smiles.size(), 1024, [&](std::size_t from, std::size_t to) {
                        SmilesCheck check;
                        for (std::size_t row = from; row < to; ++row) {
                            answers.data[row] = check.is_ordinary(smiles[row]);
                        }
                    });
                },
                smiles.size() <= kFewRows);
            return answers.array;
        },
        py::arg("smiles"), py::arg("call"));
}

}  // namespace resonart::bindings
