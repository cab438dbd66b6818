#include <boost/asio/as_tuple.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/connect.hpp>
#include <boost/asio/experimental/channel.hpp>
#include <boost/asio/ip/udp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <filesystem>
#include <random>

#include "io/sockets.hpp"

namespace test {
namespace {

TEST_CASE("TCP reads as sequential code, and an error throws") {
  run_on_each([] {
    SocketPair pair;
    const std::string large(8 << 20, 'x');  // More than the kernel buffers.
    Scope scope;
    scope.spawn([&] { put(pair.far, large), pair.far.close(); });
    CHECK((get(pair.near, large.size()) == large));
    CHECK(error_of([&] { get(pair.near, 1); }) == asio::error::eof);
    scope.join();
  });
}

asio::awaitable<int> if_positive(int number) {
  if (number <= 0) throw std::domain_error{"not positive"};
  co_return number;
}

TEST_CASE("UDP, timers, signals, resolvers, channels and coroutines take the same token") {
  run_on_each([] {
    asio::ip::udp::socket socket{io_executor(), {asio::ip::address_v4::loopback(), 0}};
    CHECK(socket.async_send_to(asio::buffer("ping", 4), socket.local_endpoint(), use_process) == 4);
    std::array<char, 16> data{};
    asio::ip::udp::endpoint sender;
    CHECK(socket.async_receive_from(asio::buffer(data), sender, use_process) == 4);
    CHECK(sender == socket.local_endpoint());

    const Stopwatch watch;
    asio::steady_timer{io_executor(), 5ms}.async_wait(use_process);
    CHECK(watch.elapsed() >= 5ms);

    asio::signal_set signals{io_executor(), SIGUSR2};
    CHECK(error_of([&] { signals.async_wait(use_process(1ms)); }) == asio::error::timed_out);
    std::raise(SIGUSR2);
    CHECK(signals.async_wait(use_process) == SIGUSR2);

    const tcp::acceptor listener{io_executor(), {asio::ip::address_v4::loopback(), 0}};
    tcp::resolver resolver{io_executor()};
    const auto found = resolver.async_resolve("127.0.0.1", std::to_string(listener.local_endpoint().port()),
                                              tcp::resolver::numeric_host, use_process);
    tcp::socket client{io_executor()};
    CHECK(asio::async_connect(client, found, use_process) == listener.local_endpoint());

    asio::experimental::channel<void(error_code, int)> channel{io_executor(), 1};
    channel.async_send(error_code{}, 7, use_process);
    CHECK(channel.async_receive(use_process) == 7);
    CHECK(error_of([&] { channel.async_receive(use_process(1ms)); }) == asio::error::timed_out);

    CHECK(asio::co_spawn(io_executor(), if_positive(3), use_process) == 3);
    CHECK_THROWS_AS(asio::co_spawn(io_executor(), if_positive(0), use_process), std::domain_error);
  });
}

TEST_CASE("a timeout cancels the operation, and leaves the socket usable") {
  run_on_each([] {
    SocketPair pair;
    const Stopwatch watch;
    CHECK(error_of([&] { get(pair.near, 1, use_process(10ms)); }) == asio::error::timed_out);
    CHECK(watch.elapsed() >= 10ms);
    CHECK(error_of([&] { get(pair.near, 1, use_process(now() - 1s)); }) == asio::error::timed_out);

    put(pair.far, "abc");
    pair.near.async_wait(tcp::socket::wait_read, use_process);
    std::array<char, 5> data{};
    const auto [error, size] = asio::async_read(pair.near, asio::buffer(data), asio::as_tuple(use_process(10ms)));
    CHECK(error == asio::error::operation_aborted);
    CHECK(size == 3);

    put(pair.far, "d");
    CHECK(get(pair.near, 1, use_process(for_ever)) == "d");
  });
}

TEST_CASE("a timeout that races with the data loses none of it") {
  run_on_each([] {
    SocketPair pair;
    constexpr int total = 2000;
    Scope scope;
    scope.spawn([&] {
      for (int count = 0; count < total; ++count)
        put(pair.far, {static_cast<char>(count)}), sleep_for(count % 40 * 1us);
    });
    int intact = 0;
    for (int count = 0, tries = 0; count < total;) {
      char byte = 0;
      if (error_of([&] { pair.near.async_read_some(asio::buffer(&byte, 1), use_process(++tries % 50 * 1us)); }))
        continue;
      intact += byte == static_cast<char>(count++) ? 1 : 0;
    }
    CHECK(intact == total);
    scope.join();
  });
}

TEST_CASE("an exit cancels the operation before the stack unwinds") {
  run_on_each([] {
    SocketPair pair;
    const auto [reader, ref] = spawn_monitor([&pair] { get(pair.near, 10); });
    REQUIRE(comes_to_wait_for_io(reader));
    kill(reader);
    CHECK(await_down(ref) == Kind::killed);
    put(pair.far, "x");
    CHECK(get(pair.near, 1) == "x");  // A read that was still pending would have taken it.
  });
}

TEST_CASE("a process may be killed at any point of any operation") {
  run_on_each([] {
    std::minstd_rand random{1};
    const auto open_descriptors = [] {
      return std::distance(std::filesystem::directory_iterator{"/proc/self/fd"}, {});
    };
    std::ignore = SocketPair{};
    const auto before = open_descriptors();
    for (int round = 0; round < (instrumented ? 100 : 1000); ++round) {
      const auto [victim, ref] = spawn_monitor([] {
        SocketPair pair;
        for (std::array<char, 30'000> in{}, out{};;) {
          PendingIo<std::size_t> writing = asio::async_write(pair.far, asio::buffer(out), use_mailbox);
          asio::async_read(pair.near, asio::buffer(in), use_process(60s));
          writing.get();
        }
      });
      sleep_for(random() % (instrumented ? 3000 : 300) * 1us);
      kill(victim);
      REQUIRE(await_down(ref) == Kind::killed);
    }
    CHECK(open_descriptors() == before);
  });
}

// Like a WebSocket's read while the peer sends nothing but pongs.
struct EndlessLoop {
  template <class Handler>
  void operator()(Handler handler) const {
    const auto executor = handler.get_executor();
    asio::post(executor, [handler = std::move(handler)]() mutable { EndlessLoop{}(std::move(handler)); });
  }
};

void never_notices_cancellation(UseProcess token) { asio::async_initiate<UseProcess, void()>(EndlessLoop{}, token); }

TEST_CASE("an operation that is always busy still ends on a timeout or an exit") {
  run_on_each([] {
    CHECK(error_of([] { never_notices_cancellation(use_process(5ms)); }) == asio::error::timed_out);
    const auto [busy, ref] = spawn_monitor(never_notices_cancellation, use_process);
    REQUIRE(eventually([pid = busy] { return process_info(pid)->io_events > 100; }));
    kill(busy);
    CHECK(await_down(ref) == Kind::killed);
  });
}

TEST_CASE("a coroutine may be cancelled just as it finishes") {
  run_on_each([] {
    const auto race = [] {
      for (int round = 0; round < 2000; ++round) {
        const PendingIo<int> pending = asio::co_spawn(io_executor(), if_positive(1), use_mailbox);
        for (const auto until = now() + round % 40 * 1us; now() < until;) {
        }
      }
    };
    CHECK(outcome_of(race, {.pinned = true}) == Kind::normal);
  });
}

TEST_CASE("an operation goes on under an Uninterruptible guard") {
  run_on_each([] {
    SocketPair pair;
    const auto [reader, ref] = spawn_monitor([&pair] {
      const Uninterruptible guard;
      send(parent(), get(pair.near, 2));
    });
    REQUIRE(comes_to_wait_for_io(reader));
    kill(reader);
    put(pair.far, "ok");
    CHECK(receive<std::string>() == "ok");
    CHECK(await_down(ref) == Kind::killed);
  });
}

TEST_CASE("a process waits for a socket and its mailbox together") {
  run_on_each([] {
    SocketPair pair;
    std::string text(2, '?');
    PendingIo<std::size_t> reading = asio::async_read(pair.near, asio::buffer(text), use_mailbox);
    put(pair.far, "a");
    send_after(self(), 5ms, Go{});
    CHECK(receive([](IoDone) { return false; }, [](Go) { return true; }));
    put(pair.far, "b");
    CHECK(receive<IoDone>().ref == reading.ref());
    CHECK(reading.get() == 2);
    CHECK(text == "ab");
    CHECK(!reading);
    CHECK(!reading.ref());
    CHECK_THROWS_WITH(reading.get(), Contains("has no operation"));
  });
}

TEST_CASE("a PendingIo that is got, cancelled or destroyed leaves no IoDone and no dead letter") {
  run_on_each([](Record& record) {
    SocketPair pair;
    char byte = 0;
    const auto start = [&] { return pair.near.async_read_some(asio::buffer(&byte, 1), use_mailbox); };
    std::ignore = start();

    PendingIo<std::size_t> reading = start();
    reading.cancel();
    CHECK(error_of([&] { reading.get(); }) == asio::error::operation_aborted);

    reading = start();
    put(pair.far, "x");
    REQUIRE(eventually([] { return process_info(self())->queued_by_type.contains("errand::IoDone"); }));
    reading.cancel();
    CHECK(reading.get() == 1);
    CHECK(byte == 'x');
    CHECK(mailbox_is_empty());
    CHECK(record.dead_letters().empty());
  });
}

TEST_CASE("a server keeps an operation in its state while it has no stack") {
  run_on_each([] {
    struct Reader {
      tcp::socket socket;
      std::array<char, 3> data{};
      PendingIo<std::size_t> reading{};
    };
    SocketPair pair;
    const auto start = [](Reader& reader) {
      reader.reading = asio::async_read(reader.socket, asio::buffer(reader.data), use_mailbox);
    };
    const auto [pid, ref] = spawn_monitor(server(
        Reader{std::move(pair.near)}, [=](Reader& reader, Go) { start(reader); },
        [=](Reader& reader, IoDone) {
          send(parent(), std::string{reader.data.data(), reader.reading.get()});
          start(reader);
        }));
    send(pid, Go{});
    for (const char* piece : {"a", "b", "c"}) put(pair.far, piece);
    CHECK(receive<std::string>() == "abc");
    kill(pid);
    CHECK(await_down(ref) == Kind::killed);
    CHECK(error_of([&] { get(pair.far, 1); }) == asio::error::eof);
  });
}

TEST_CASE("busy workers do not starve I/O") {
  const std::string load = GENERATE("rallies", "yields", "never waits");
  CAPTURE(load);
  run_on_each([&] {
    SocketPair pair;
    std::atomic<bool> done = false;
    Scope scope;
    for (int count = 0; count < 10; ++count) {
      scope.spawn([&] {
        if (load == "never waits") return spin_until(done);
        const Pid partner = scope.spawn(server(0, [](Pid from) { send(from, Go{}); }));
        while (load == "yields") yield();
        for (;;) send(partner, self()), receive<Go>();
      });
    }
    const OnDestruction release{[&] { done = true; }};
    for (int round = 0; round < 5; ++round) {
      put(pair.far, "x");
      CHECK(get(pair.near, 1) == "x");
    }
  });
}

TEST_CASE("a worker that sleeps in the reactor still hears of messages and timeouts, and otherwise stays asleep") {
  for_each_worker_count([](const Options& options) {
    Runtime runtime{options};
    const Pid doubler = runtime.run([] {
      return spawn([pair = std::make_unique<SocketPair>()] {
        for (;;) receive([](std::pair<Pid, int> ask) { sleep_for(100us), send(ask.first, 2 * ask.second); });
      });
    });
    const Probe probe;
    for (int number = 0; number < 200; ++number) {
      send(doubler, std::pair{probe.pid(), number});
      REQUIRE(probe.expect<int>(30s) == 2 * number);
      std::this_thread::sleep_for(number % 10 * 20us);
    }
    CHECK((detail::has_tsan() || comes_to_rest()));
  });
}

TEST_CASE("a pinned process may be the first to do I/O, and a process may use an io_context of its own") {
  run_on_each([] {
    const auto converse = [] {
      sleep_for(5ms);  // The workers are asleep by now, usually.
      SocketPair pair;
      put(pair.far, "x");
      send(parent(), get(pair.near, 1));
    };
    CHECK(outcome_of(converse, {.pinned = true}) == Kind::normal);
    CHECK(receive<std::string>() == "x");

    asio::io_context own;
    asio::steady_timer timer{own, 1h};
    PendingIo<void> waiting = timer.async_wait(use_mailbox);
    const std::jthread thread{[&] { own.run(); }};
    waiting.cancel();
    CHECK(error_of([&] { waiting.get(); }) == asio::error::operation_aborted);
  });
}

TEST_CASE("a plain callback may send; what it throws is logged, and it cannot wait") {
  struct Ask {
    using reply_type = void;
  };
  run_on_each([](Record& record) {
    const Pid root = self();
    asio::post(io_executor(), [] { throw std::runtime_error{"from a callback"}; });
    asio::post(io_executor(), [root] { call(root, Ask{}); });
    asio::post(io_executor(), [root] { asio::post(io_executor(), [root] { send(root, Go{}); }); });
    receive<Go>();
    CHECK(record.lines_with("from a callback") == 1);
    CHECK(record.lines_with("errand::call waits, so it must not be called in an I/O callback") == 1);
  });
}

TEST_CASE("an operation that throws, or drops its handler, fails its wait") {
  const auto operation = [](auto initiation) {
    UseProcess token;
    asio::async_initiate<UseProcess, void()>(initiation, token);
  };
  run_on_each([&] {
    CHECK_THROWS_AS(operation([](auto) { throw std::range_error{"at the start"}; }), std::range_error);
    const auto throw_later = [](auto handler) {
      const auto executor = handler.get_executor();
      asio::post(executor, [handler = std::move(handler)] { throw std::range_error{"later"}; });
    };
    CHECK_THROWS_AS(operation(throw_later), std::range_error);
    const Reason shielded = outcome_of([&] {
      const Uninterruptible guard;
      std::ignore = error_of([&] { operation(throw_later); });
    });
    CHECK(shielded.what() == "later");

    std::jthread thread;
    CHECK(error_of([&] { operation([&](auto handler) { thread = std::jthread{[kept = std::move(handler)] {}}; }); }) ==
          asio::error::operation_aborted);
    CHECK(!error_of([&] { operation([&](auto handler) { thread = std::jthread{std::move(handler)}; }); }));
  });
}

TEST_CASE("I/O outside a process, under simulation, or on another's PendingIo is an error that names the cause") {
  asio::io_context own;
  asio::steady_timer timer{own, 1h};
  CHECK_THROWS_WITH(io_executor(), Contains("io_executor was called outside a process"));
  CHECK_THROWS_WITH(timer.async_wait(use_process), Contains("use_process was called outside a process"));
  simulate(1, [&] {
    CHECK_THROWS_WITH(io_executor(), Contains("io_executor does I/O, which cannot be simulated"));
    CHECK_THROWS_WITH(timer.async_wait(use_process), Contains("cannot be simulated"));
    CHECK_THROWS_WITH(timer.async_wait(use_mailbox), Contains("cannot be simulated"));
  });
  run_on_each([] {
    asio::steady_timer distant{io_executor(), 1h};
    PendingIo<void> waiting = distant.async_wait(use_mailbox);
    CHECK_THAT(outcome_of([&] { waiting.cancel(); }).what(), Contains("belongs to the process that started it"));
    CHECK_THAT(outcome_of([&] { waiting.get(); }).what(), Contains("belongs to the process that started it"));
    CHECK(waiting);
  });
}

TEST_CASE("a runtime ends its pending operations and callbacks") {
  for_each_worker_count([](const Options& options) {
    auto witness = std::make_shared<int>();
    run(options, [&] {
      const auto timer = std::make_shared<asio::steady_timer>(io_executor(), 1h);
      timer->async_wait([timer, witness](error_code) {});
      const Pid reader = spawn([witness] {
        SocketPair pair;
        send(parent(), Ready{});
        get(pair.near, 1, use_process());
      });
      receive<Ready>();
      REQUIRE(comes_to_wait_for_io(reader));
      CHECK(process_info(reader)->location.line() == __LINE__ - 4);
    });
    CHECK(witness.use_count() == 1);
  });
}

}  // namespace
}  // namespace test
