// A quiet program with awkward labels and reasons, under an observer: observed PORT CROWD [HOST]. It ends on SIGTERM.

#include <csignal>
#include <errand/errand.hpp>
#include <errand/observer.hpp>
#include <iostream>

using namespace errand;
using namespace std::chrono_literals;

struct Never {};

int main(int argc, char** argv) try {
  sigset_t ending{};
  sigaddset(&ending, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &ending, nullptr);
  const Observer observer{{.port = static_cast<std::uint16_t>(std::stoi(argv[1])), .hosts = {argv + 3, argv + argc}}};

  const std::string markup = R"(<img src=x onerror="document.title='broken'"></td>&amp;)";
  run({.workers = 2, .log_level = LogLevel::off}, [&] {
    const Name hoarder{"hoarder"};
    const Name fragile{"fragile"};
    const Supervisor tree =
        supervise({.label = "top"}, {child(markup + "\xff", [] { receive<Never>(); }).named(hoarder),
                                     supervisor("branch", {}, {child("fragile", [&] {
                                                                 throw std::runtime_error{receive<std::string>()};
                                                               }).named(fragile)})});
    for (int count = 0; count < 1234; ++count) send(hoarder, count);
    const Ref crash = monitor(*whereis(fragile));
    send(fragile, "<script>document.title='broken'</script>");
    receive(when(field(&Down::ref, crash), [](const Down&) {}));
    const Pid ticker = spawn({.label = "ticker"}, server(0, [](int) {}));
    send_every(ticker, 1ms, 0);
    const SupervisorRef crowd{tree.start_child(supervisor("crowd", {}, {}))};
    for (long left = std::stol(argv[2]); left > 0; --left) crowd.spawn(server(0, [](Never) {}));

    std::cout << observer.url() << std::endl;
    blocking([&] { return sigwaitinfo(&ending, nullptr); });
  });
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
