// Aligned allocation, growth that cannot fail halfway, and prefetching.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace resonart {

/// A cache line, and the widest vector that a kernel loads.
inline constexpr std::size_t kAlignment = 64;

constexpr std::size_t divide_up(std::size_t value, std::size_t divisor) {
    return (value + divisor - 1) / divisor;
}

constexpr std::size_t round_up(std::size_t value, std::size_t multiple) {
    return divide_up(value, multiple) * multiple;
}

/// Memory aligned to a cache line. Large blocks ask for huge pages, since prototypes are read in
/// no particular order, and each small page would cost a miss of the address cache.
void* allocate_aligned(std::size_t bytes);
void free_aligned(void* memory, std::size_t bytes) noexcept;

template <class T>
struct AlignedAllocator {
    using value_type = T;

    AlignedAllocator() = default;
    template <class U>
    explicit AlignedAllocator(const AlignedAllocator<U>& /*other*/) {}

    T* allocate(std::size_t count) { return static_cast<T*>(allocate_aligned(count * sizeof(T))); }
    void deallocate(T* memory, std::size_t count) { free_aligned(memory, count * sizeof(T)); }
    bool operator==(const AlignedAllocator& /*other*/) const { return true; }
    bool operator!=(const AlignedAllocator& /*other*/) const { return false; }
};

template <class T>
using AlignedVector = std::vector<T, AlignedAllocator<T>>;

template <class T>
struct UnfilledAllocator : AlignedAllocator<T> {
    using AlignedAllocator<T>::AlignedAllocator;
    void construct(T* /*item*/) {}
};

/// Its numbers start out undefined, so that the threads that fill it share the page faults too.
template <class T>
using UnfilledVector = std::vector<T, UnfilledAllocator<T>>;

/// Makes sure that `extra` more items fit, so that adding them cannot throw.
template <class Vector>
void make_room(Vector& vector, std::size_t extra = 1) {
    if (vector.capacity() - vector.size() < extra) {
        vector.reserve(std::max(vector.size() + extra, 2 * vector.size()));
    }
}

/// As many cache lines as are worth prefetching where all of a row is wanted at once.
inline constexpr std::size_t kWholeRow = 48;

/// Prefetches the first few cache lines. The hardware follows a longer read by itself.
[[gnu::always_inline]] inline void prefetch(const void* memory, std::size_t bytes,
                                            std::size_t lines = 4) {
    for (std::size_t offset = 0; offset < std::min(bytes, lines * kAlignment);
         offset += kAlignment) {
        __builtin_prefetch(static_cast<const char*>(memory) + offset);
        // GCC takes a function that only prefetches to have no effect, and deletes calls to it.
        asm volatile("");
    }
}

}  // namespace resonart
