// The rules that Python can ask for, by name. They are compiled here, apart from pybind11.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "resonart/data/bounds.hpp"
#include "resonart/engine/network.hpp"

namespace resonart::models {

struct Parameters {
    std::size_t width;
    std::map<std::string, double> numbers;
    /// Each column's low and high, for a rule that takes a table in its own units.
    std::vector<std::vector<double>> lows_and_highs;

    double operator[](const std::string& name) const { return numbers.at(name); }
    [[nodiscard]] bool has(const std::string& name) const { return numbers.count(name) > 0; }
    [[nodiscard]] std::size_t count(const std::string& name) const {
        return static_cast<std::size_t>(numbers.at(name));
    }
    [[nodiscard]] Bounds bounds() const { return {lows_and_highs.at(0), lows_and_highs.at(1)}; }
};

/// A static one of these makes a rule known. `make_rule` is a lambda from Parameters to the rule.
class Registration {
   public:
    template <class MakeRule>
    Registration(const char* name, MakeRule make_rule) noexcept : name_(name), next_(first()) {
        static const MakeRule kept = make_rule;
        make_ = [](const Parameters& parameters) -> std::unique_ptr<AnyNetwork> {
            return std::make_unique<Network<decltype(kept(parameters))>>(kept(parameters));
        };
        first() = this;
    }

    static std::unique_ptr<AnyNetwork> make(const std::string& name, const Parameters& parameters) {
        for (const Registration* entry = first(); entry != nullptr; entry = entry->next_) {
            if (name == entry->name_) {
                return entry->make_(parameters);
            }
        }
        throw std::invalid_argument("no rule is called " + name);
    }

   private:
    static const Registration*& first() {
        static const Registration* latest = nullptr;
        return latest;
    }

    const char* name_;
    const Registration* next_;
    std::unique_ptr<AnyNetwork> (*make_)(const Parameters&);
};

}  // namespace resonart::models
