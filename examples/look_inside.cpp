// Finds the process with the longest mailbox, and what it is waiting for instead.
#include <algorithm>
#include <errand/errand.hpp>
#include <errand/inspect.hpp>
#include <iostream>

using namespace errand;

struct Job {};
struct Config {};

int main() {
  run([] {
    const Pid worker = spawn({.label = "worker"}, [] { receive<Config>(); });
    for (int count = 0; count < 3; ++count) send(worker, Job{});
    while (process_info(worker)->state != ProcessState::waiting) yield();

    const ProcessInfo worst = std::ranges::max(processes(), {}, &ProcessInfo::queued);
    std::cout << worst.label << " waits at line " << worst.location.line() << " for " << worst.waits_for.at(0) << '\n';
    for (const auto& [type, count] : worst.queued_by_type) std::cout << count << ' ' << type << " are queued\n";
    std::cout << stats().messages << " messages in all\n";
  });
}
