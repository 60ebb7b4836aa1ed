// Readers and writers of one network take turns, first come first served.
//
// The queue is touched only while holding the GIL. So it needs no mutex, which fork() could leave
// locked for ever in the child, and a thread that waits can still be interrupted.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <list>
#include <thread>

namespace resonart::bindings {

enum class Access : std::uint8_t { kRead, kWrite };

class Turn {
   public:
    struct Request {
        Access access;
        std::thread::id thread;
        pid_t process;
    };
    using Queue = std::list<Request>;

    /// Waits until no request ahead in the queue conflicts with this one.
    Turn(Queue& queue, Access access);
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn() { queue_.erase(place_); }

   private:
    [[nodiscard]] bool must_wait() const;

    Queue& queue_;
    Queue::iterator place_;
};

}  // namespace resonart::bindings
