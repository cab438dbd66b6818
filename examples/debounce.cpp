// The same delayed messages go to a plain receiver, and to one that ignores repeats for 250 ms.
#include <errand/errand.hpp>
#include <iostream>

using namespace errand;
using namespace std::chrono_literals;

struct Press {
  std::chrono::milliseconds at;
};

void listener(std::chrono::steady_clock::time_point start, std::chrono::milliseconds window) {
  std::string heard;
  while (const auto press = receive<Press>(start + 900ms)) {
    heard += ' ' + std::to_string(press->at.count());
    const auto is_repeat = [&](const Press& next) { return next.at < press->at + window; };
    for (bool quiet = false; !quiet;)
      receive(when(is_repeat, [](Press) {}),
              after(start + press->at + window, [&] { quiet = true; }));
  }
  send(parent(), std::pair{self(), heard});
}

int main() {
  run([] {
    const auto start = now();
    const Pid plain = spawn_link(listener, start, 0ms);
    const Pid debounced = spawn_link(listener, start, 250ms);
    for (const auto delay : {125ms, 250ms, 400ms, 500ms, 700ms, 750ms, 800ms})
      for (const Pid pid : {plain, debounced}) send_after(pid, start + delay, Press{delay});

    for (const auto& [title, pid] : {std::pair{"plain:", plain}, std::pair{"debounced:", debounced}})
      std::cout << title << receive(when(fields(pid, _), [](const std::pair<Pid, std::string>& result) { return result.second; })) << '\n';
  });
}
