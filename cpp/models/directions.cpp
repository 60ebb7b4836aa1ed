// The rules that go by a row's direction.
#include "registry.hpp"
#include "resonart/rules/art2.hpp"
#include "resonart/rules/art2a.hpp"
#include "resonart/rules/art3.hpp"

namespace resonart::models {
namespace {

Art2Parameters gains(const Parameters& p) {
    return {p["a"], p["b"], p["c"], p["d"], p["noise_threshold"]};
}

}  // namespace

const Registration kArt2A("art2a", [](const Parameters& p) {
    return Art2A(p.width, p["learning_rate"], p["noise_threshold"]);
});

const Registration kSparseArt2A("sparse_art2a", [](const Parameters& p) {
    return SparseArt2A(p.width, p["learning_rate"], p["noise_threshold"]);
});

const Registration kArt2("art2", [](const Parameters& p) { return Art2(p.width, gains(p)); });

const Registration kSlowArt2("slow_art2", [](const Parameters& p) {
    return SlowArt2(p.width, gains(p), p.count("learning_steps"), p["initial_bottom_up"]);
});

const Registration kArt3("art3", [](const Parameters& p) {
    return Art3(p.width, p["learning_rate"], p["noise_threshold"], p.count("max_steps"));
});

}  // namespace resonart::models
