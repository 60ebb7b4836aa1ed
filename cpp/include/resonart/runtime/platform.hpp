// All that the core asks of an operating system beyond standard C++.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace resonart::platform {

/// Pages that go back to the system as soon as they are released. Null if there are none.
void* claim_pages(std::size_t bytes);
void release_pages(void* pages, std::size_t bytes);

/// Gives back what the heap holds of small blocks that were freed, where it would keep them.
void trim_heap();

/// Runs `action` in the child after each fork, where there are forks.
void after_fork(void (*action)());

std::int64_t process_id();

/// Lets this thread run on any of these. It has an effect on Linux alone.
void run_on(const std::vector<int>& processors);

void set_environment(const char* name, const char* value);

}  // namespace resonart::platform
