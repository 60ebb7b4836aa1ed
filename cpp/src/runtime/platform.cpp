#include "resonart/runtime/platform.hpp"

#include <cstdlib>

#ifdef _WIN32
#include <process.h>
#else
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>
#endif
#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace resonart::platform {

#ifdef _WIN32

// The heap itself takes large blocks from the system, and gives them back.
void* claim_pages(std::size_t bytes) { return _aligned_malloc(bytes, 4096); }
void release_pages(void* pages, std::size_t /*bytes*/) { _aligned_free(pages); }
void after_fork(void (* /*action*/)()) {}
std::int64_t process_id() { return _getpid(); }
void set_environment(const char* name, const char* value) { _putenv_s(name, value); }

#else

void* claim_pages(std::size_t bytes) {
    void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) {
        return nullptr;
    }
#ifdef MADV_HUGEPAGE
    madvise(pages, bytes, MADV_HUGEPAGE);
#endif
    return pages;
}

void release_pages(void* pages, std::size_t bytes) { munmap(pages, bytes); }
void after_fork(void (*action)()) { pthread_atfork(nullptr, nullptr, action); }
std::int64_t process_id() { return getpid(); }
void set_environment(const char* name, const char* value) { setenv(name, value, 1); }

#endif

void trim_heap() {
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

void run_on([[maybe_unused]] const std::vector<int>& processors) {
#ifdef __linux__
    cpu_set_t set;
    CPU_ZERO(&set);
    for (const int processor : processors) {
        CPU_SET(processor, &set);
    }
    sched_setaffinity(0, sizeof set, &set);
#endif
}

}  // namespace resonart::platform
