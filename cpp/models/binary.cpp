// The rules for binary rows.
#include "registry.hpp"
#include "resonart/rules/art1.hpp"
#include "resonart/rules/sparse_art1.hpp"

namespace resonart::models {

static Art1Match match_of(const Parameters& p) {
    return p.has("match") ? static_cast<Art1Match>(static_cast<int>(p["match"]))
                          : Art1Match::kOfInput;
}

const Registration kArt1("art1",
                         [](const Parameters& p) { return Art1(p.width, p["L"], match_of(p)); });

const Registration kSparseArt1("sparse_art1", [](const Parameters& p) {
    return SparseArt1(p.width, p["L"], match_of(p));
});

}  // namespace resonart::models
