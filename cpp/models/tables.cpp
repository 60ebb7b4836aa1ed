// The rules that take a table in its own units.
#include "registry.hpp"
#include "resonart/rules/art2ae.hpp"
#include "resonart/rules/fuzzy_art.hpp"
#include "resonart/rules/gaussian_art.hpp"
#include "resonart/rules/hypersphere_art.hpp"

namespace resonart::models {

const Registration kArt2AE("art2ae", [](const Parameters& p) {
    return Art2AE(p.bounds(), p["learning_rate"]);
});

const Registration kFuzzyArt("fuzzy_art", [](const Parameters& p) {
    return FuzzyArt(p.bounds(), p["choice"], p["learning_rate"]);
});

const Registration kGaussianArt("gaussian_art", [](const Parameters& p) {
    return GaussianArt(p.bounds(), p["initial_deviation"]);
});

const Registration kHypersphereArt("hypersphere_art", [](const Parameters& p) {
    return HypersphereArt(p.bounds(), p["max_radius"], p["choice"], p["learning_rate"]);
});

}  // namespace resonart::models
