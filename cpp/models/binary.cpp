// The rules for binary rows.
#include "registry.hpp"
#include "resonart/rules/art1.hpp"
#include "resonart/rules/sparse_art1.hpp"

namespace resonart::models {

const Registration kArt1("art1", [](const Parameters& p) {
    return Art1(p.width, p["L"], p.has("symmetric"));
});

const Registration kSparseArt1("sparse_art1", [](const Parameters& p) {
    return SparseArt1(p.width, p["L"], p.has("symmetric"));
});

}  // namespace resonart::models
