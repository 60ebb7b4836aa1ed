// Clusters four baskets of five items with ART1, and prints their labels: 0 1 0 1.
#include <array>
#include <cstdint>
#include <iostream>
#include <resonart/fit.hpp>
#include <resonart/rules/art1.hpp>

int main() {
    using namespace resonart;
    constexpr std::size_t kBaskets = 4;
    constexpr std::size_t kItems = 5;
    const std::array<std::array<std::uint8_t, kItems>, kBaskets> baskets{
        {{1, 1, 0, 0, 0}, {0, 0, 0, 1, 1}, {1, 1, 1, 0, 0}, {0, 0, 1, 1, 1}}};
    const Rows rows = Rows::dense(baskets.data(), ValueType::kUInt8, kBaskets, kItems, {kItems, 1});

    Network<Art1> network{Art1(kItems)};
    Workers workers(2);
    FitOptions options;
    options.pass.vigilance = 0.6;
    std::array<Label, kBaskets> labels{};
    fit(network, rows, options, workers, labels.data());

    for (const Label label : labels) {
        std::cout << label << ' ';
    }
    std::cout << '\n';
}
