#include "observer/metrics.hpp"

#include <locale>
#include <sstream>
#include <string_view>

namespace errand::detail {
namespace {

class Exposition {
 public:
  Exposition() {
    text_.imbue(std::locale::classic());
    text_.precision(15);
  }

  // Prometheus's convention is that counters, and only they, end in _total.
  Exposition& family(std::string_view name, const char* help) {
    name_ = name;
    text_ << "# HELP errand_" << name << ' ' << help << "\n# TYPE errand_" << name
          << (name.ends_with("_total") ? " counter\n" : " gauge\n");
    return *this;
  }

  Exposition& sample(auto value, std::string_view labels = {}) {
    text_ << "errand_" << name_ << labels << ' ' << value << '\n';
    return *this;
  }

  std::string text() const { return text_.str(); }

 private:
  std::ostringstream text_;
  std::string_view name_;
};

}  // namespace

std::string as_metrics(const Stats& stats) {
  Exposition out;
  out.family("processes", "Processes that are alive.").sample(stats.processes);
  out.family("queued_messages", "Messages that are in mailboxes.").sample(stats.queued);
  out.family("timers", "Delayed messages that are not due yet.").sample(stats.timers);
  out.family("workers", "Threads that run processes, without spares.").sample(stats.workers);
  out.family("spawned_total", "Processes that have been spawned.").sample(stats.spawned);
  out.family("messages_total", "Messages that have reached a mailbox.").sample(stats.messages);
  out.family("dropped_messages_total", "Messages that will never be received.")
      .sample(stats.drops.full, R"({cause="full"})")
      .sample(stats.drops.expired, R"({cause="expired"})")
      .sample(stats.drops.unhandled, R"({cause="unhandled"})")
      .sample(stats.drops.dead, R"({cause="dead"})");
  out.family("crashes_total", "Exits with a reason other than normal or shutdown.").sample(stats.crashes);
  out.family("restarts_total", "Restarts by supervisors and pools.").sample(stats.restarts);
  out.family("steals_total", "Times that a worker took processes from another.").sample(stats.steals);
  out.family("worker_busy_seconds_total", "Time that a worker had processes to run.");
  for (std::size_t index = 0; index < stats.busy.size(); ++index) {
    out.sample(std::chrono::duration<double>{stats.busy[index]}.count(), "{worker=\"" + std::to_string(index) + "\"}");
  }
  return out.text();
}

}  // namespace errand::detail
