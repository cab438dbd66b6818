#include "trace/recorder.hpp"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <mutex>
#include <optional>
#include <stdexcept>

#include "support/immortal.hpp"
#include "support/spin_lock.hpp"

namespace errand::detail {
namespace {

constexpr std::size_t longest_event_text = 200;

struct Ring {
  SpinLock lock;
  Atomic<std::size_t> capacity{0};  // Zero while it is off. It is also read without the lock, as a hint.
  std::optional<Scrutiny> scrutiny;
  std::vector<TraceEvent> events;
  std::size_t oldest = 0;
};

Ring& the_ring() noexcept {
  static Ring& instance = immortal([] { return Ring{}; });
  return instance;
}

// Never inlined, so that the thread is always the current one.
[[gnu::noinline]] TraceEvent::Thread this_thread() noexcept {
  static constinit thread_local TraceEvent::Thread thread;
  if (thread.id == 0) {
    thread.id = gettid();
    pthread_getname_np(pthread_self(), thread.name.data(), thread.name.size());
  }
  return thread;
}

}  // namespace

bool recorder_is_on() noexcept {
  return the_ring().capacity.load(relaxed) != 0 && VirtualWorld::of_thread() == nullptr;
}

void record(TraceEvent event) noexcept {
  if (event.text.size() > longest_event_text) {
    event.text.resize(longest_event_text);
    event.text.shrink_to_fit();
  }
  event.thread = this_thread();
  Ring& ring = the_ring();
  const std::lock_guard guard{ring.lock};
  event.time = real_now();
  if (ring.events.size() < ring.capacity.load(relaxed)) {
    ring.events.push_back(std::move(event));
  } else if (!ring.events.empty()) {
    std::swap(ring.events[ring.oldest], event);  // Its text is freed outside the lock.
    if (++ring.oldest == ring.events.size()) ring.oldest = 0;
  }
}

void start_recorder(std::size_t max_events) {
  std::vector<TraceEvent> events;
  events.reserve(max_events);
  Ring& ring = the_ring();
  const std::lock_guard guard{ring.lock};
  if (ring.scrutiny) throw std::logic_error{"errand: a Trace is running already, and a program can have only one"};
  ring.events.swap(events);
  ring.capacity.store(max_events, relaxed);
  ring.scrutiny.emplace();
}

std::vector<TraceEvent> stop_recorder() noexcept {
  std::vector<TraceEvent> events;
  Ring& ring = the_ring();
  std::unique_lock lock{ring.lock};
  ring.scrutiny.reset();
  ring.capacity.store(0, relaxed);
  events.swap(ring.events);
  const auto oldest = static_cast<std::ptrdiff_t>(std::exchange(ring.oldest, 0));
  lock.unlock();
  std::ranges::rotate(events, events.begin() + oldest);
  return events;
}

}  // namespace errand::detail
