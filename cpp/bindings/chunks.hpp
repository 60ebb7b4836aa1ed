// Chunks and dendrograms as NumPy arrays.
#pragma once

#include <algorithm>
#include <iterator>
#include <utility>
#include <vector>

#include "call.hpp"
#include "input.hpp"
#include "resonart/agglomerate.hpp"

namespace resonart::bindings {

using Words = py::array_t<Word, py::array::c_style>;

/// The array takes over the chunk's memory.
inline Words as_words(Chunk chunk) {
    auto* kept = new Chunk(std::move(chunk));
    const py::capsule owner(kept, [](void* pointer) { delete static_cast<Chunk*>(pointer); });
    return Words(static_cast<py::ssize_t>(kept->words().size()), kept->words().data(), owner);
}

inline py::list as_words(std::vector<Chunk> chunks) {
    py::list arrays;
    for (Chunk& chunk : chunks) {
        arrays.append(as_words(std::move(chunk)));
    }
    return arrays;
}

inline ChunkView view_of(const Words& words) { return {words.data(), extent(words, 0)}; }

inline Chunks views_of(const std::vector<Words>& arrays) {
    Chunks views;
    std::transform(arrays.begin(), arrays.end(), std::back_inserter(views), view_of);
    return views;
}

/// Runs `job(workers)` as the call says, and returns its result.
template <class Job>
auto result_of(const Call& call, const Job& job) {
    decltype(job(std::declval<Workers&>())) result;
    call.run([&](Workers& workers) { result = job(workers); });
    return result;
}

/// The caller vouches that following the parents ends.
struct HeldDendrogram {
    Integers parents;
    Floats heights;
    Words keys;

    [[nodiscard]] Dendrogram view() const {
        require(heights.size() == parents.size() && keys.size() == parents.size(),
                "a dendrogram's arrays must have one length");
        // A saved model's arrays may be read-only, and only those of a new one are written.
        return {extent(parents, 0), const_cast<std::int64_t*>(parents.data()),
                const_cast<double*>(heights.data()), const_cast<Word*>(keys.data())};
    }
};

}  // namespace resonart::bindings
