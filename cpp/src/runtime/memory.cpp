#include "resonart/runtime/memory.hpp"

#include <new>

#include "resonart/runtime/platform.hpp"

namespace resonart {
namespace {

constexpr std::size_t kHugePage = std::size_t{1} << 21U;

}  // namespace

void* allocate_aligned(std::size_t bytes) {
    if (bytes < kHugePage) {
        return ::operator new(bytes, std::align_val_t{kAlignment});
    }
    // Mapped directly, so that a table that has been outgrown goes back to the system at once.
    void* memory = platform::claim_pages(bytes);
    if (memory == nullptr) {
        throw std::bad_alloc();
    }
    return memory;
}

void free_aligned(void* memory, std::size_t bytes) noexcept {
    if (bytes < kHugePage) {
        ::operator delete(memory, std::align_val_t{kAlignment});
    } else {
        platform::release_pages(memory, bytes);
    }
}

}  // namespace resonart
