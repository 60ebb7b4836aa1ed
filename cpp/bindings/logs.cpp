// Most lines of a log differ from an earlier one only in their numbers, so tokens are made once for
// each shape.
#include <pybind11/stl.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "call.hpp"
#include "input.hpp"

namespace resonart::bindings {
namespace {

constexpr unsigned kInWord = 1;
constexpr unsigned kDigit = 2;
constexpr unsigned kNotHexadecimal = 4;
constexpr unsigned kNotDecimal = 8;

constexpr std::array<std::uint8_t, 256> kKinds = [] {
    std::array<std::uint8_t, 256> kinds{};
    for (unsigned byte = 0; byte < kinds.size(); ++byte) {
        const unsigned lower = byte | 0x20U;
        if (byte >= '0' && byte <= '9') {
            kinds[byte] = kInWord | kDigit;
        } else if (byte >= 'a' && byte <= 'f') {
            kinds[byte] = kInWord | kNotDecimal;
        } else if (byte == '_' || (lower >= 'a' && lower <= 'z') || byte >= 0x80U) {
            kinds[byte] = kInWord | kNotDecimal | kNotHexadecimal;
        }
    }
    return kinds;
}();

/// A number or a hexadecimal id becomes 0, and so does each digit of another word. What may be a
/// failing HTTP status stays.
void write_shape(std::string_view line, std::string& shape) {
    const auto has = [&](std::string_view part) { return line.find(part) != line.npos; };
    const bool may_have_status = has("/") || has("|") || has("tatus") || has("TATUS");
    shape.resize(line.size() + 1);
    char* out = shape.data();
    unsigned seen = 0;
    for (std::size_t place = 0, start = 0; place <= line.size(); ++place) {
        const char byte = place < line.size() ? line[place] : ' ';
        const unsigned kind = kKinds[static_cast<unsigned char>(byte)];
        if (kind == 0 && (seen & (kDigit | kNotHexadecimal)) == kDigit) {
            const bool is_triple = place - start == 3 && (seen & kNotDecimal) == 0;
            const bool stays = may_have_status && is_triple &&
                               (line[start] == '4' || line[start] == '5') &&
                               (start == 0 || (line[start - 1] != '.' && line[start - 1] != ','));
            out = stays ? std::copy_n(&line[start], 3, out - 3)
                        : std::fill_n(out - (place - start), 1, '0');
        }
        *out++ = (kind & kDigit) != 0 ? '0' : byte;
        seen = kind == 0 ? 0 : seen | kind;
        start = kind == 0 ? place + 1 : start;
    }
    shape.resize(out - shape.data() - 1);
}

/// The shapes, few of them twice, and the place of each line's among them.
py::tuple log_shapes(const std::vector<std::string_view>& lines, const Call& call) {
    constexpr std::size_t kGrain = std::size_t{1} << 15U;
    const Output<std::int64_t> places(std::vector{lines.size()});
    std::vector<std::vector<std::string>> parts(divide_up(lines.size(), kGrain));
    const auto find_shapes = [&](std::size_t from, std::size_t to) {
        std::unordered_map<std::string, std::size_t> known;
        std::string shape;
        for (std::size_t line = from; line < to; ++line) {
            write_shape(lines[line], shape);
            const auto [found, is_new] = known.try_emplace(shape, known.size());
            if (is_new) {
                parts[from / kGrain].push_back(shape);
            }
            places.data[line] = static_cast<std::int64_t>(found->second);
        }
    };
    call.run([&](Workers& workers) { workers.for_ranges(lines.size(), kGrain, find_shapes); },
             lines.size() <= kFewRows);
    py::list shapes;
    for (std::size_t part = 0; part < parts.size(); ++part) {
        const auto earlier = static_cast<std::int64_t>(shapes.size());
        std::for_each(places.data + (part * kGrain),
                      places.data + std::min((part + 1) * kGrain, lines.size()),
                      [=](std::int64_t& place) { place += earlier; });
        for (const std::string& shape : parts[part]) {
            shapes.append(py::bytes(shape));
        }
    }
    return py::make_tuple(shapes, places.array);
}

}  // namespace

void bind_logs(py::module_& module) {
    module.def("log_shapes", log_shapes, py::arg("lines"), py::arg("call"));
}

}  // namespace resonart::bindings
