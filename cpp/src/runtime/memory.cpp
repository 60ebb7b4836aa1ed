#include "resonart/runtime/memory.hpp"

#include <sys/mman.h>

#include <new>

namespace resonart {
namespace {

constexpr std::size_t kHugePage = std::size_t{1} << 21U;

}  // namespace

void* allocate_aligned(std::size_t bytes) {
    if (bytes < kHugePage) {
        return ::operator new(bytes, std::align_val_t{kAlignment});
    }
    // Mapped directly, so that a table that has been outgrown goes back to the system at once.
    void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) {
        throw std::bad_alloc();
    }
#ifdef MADV_HUGEPAGE
    madvise(memory, bytes, MADV_HUGEPAGE);
#endif
    return memory;
}

void free_aligned(void* memory, std::size_t bytes) noexcept {
    if (bytes < kHugePage) {
        ::operator delete(memory, std::align_val_t{kAlignment});
    } else {
        munmap(memory, bytes);
    }
}

}  // namespace resonart
