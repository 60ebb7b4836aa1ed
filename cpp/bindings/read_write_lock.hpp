// A read-write lock on one network, first come first served.
//
// The queue is touched only while holding the GIL. So it needs no mutex, which fork() could leave
// locked for ever in the child, and a thread that waits can still be interrupted.
#pragma once

#include <cstdint>
#include <list>
#include <thread>

namespace resonart::bindings {

enum class Access : std::uint8_t { kRead, kWrite };

class ReadWriteLock {
   public:
    struct Request {
        Access access;
        std::thread::id thread;
        std::int64_t process;
    };
    using Queue = std::list<Request>;

    /// Waits until no request ahead in the queue conflicts with this one.
    ReadWriteLock(Queue& queue, Access access);
    ReadWriteLock(const ReadWriteLock&) = delete;
    ReadWriteLock& operator=(const ReadWriteLock&) = delete;
    ~ReadWriteLock() { queue_.erase(place_); }

   private:
    [[nodiscard]] bool must_wait() const;

    Queue& queue_;
    Queue::iterator place_;
};

}  // namespace resonart::bindings
