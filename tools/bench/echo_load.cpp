#include "echo_load.hpp"

#include <algorithm>
#include <array>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/read.hpp>
#include <boost/asio/write.hpp>
#include <chrono>
#include <deque>

namespace bench {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using Clock = std::chrono::steady_clock;

class Load {
 public:
  void connect(std::uint16_t port) {
    Connection& connection = connections_.emplace_back(Connection{tcp::socket{context_}});
    connection.socket.connect({asio::ip::address_v4::loopback(), port});
    connection.socket.set_option(tcp::no_delay{true});
    connection.socket.set_option(tcp::socket::linger{true, 0});  // So that no port is left waiting.
    asio::write(connection.socket, asio::buffer(connection.sent));
    asio::read(connection.socket, asio::buffer(connection.received));
  }

  Measurement run(long round_trips) {
    unsent_ = round_trips;
    latencies_.reserve(static_cast<std::size_t>(round_trips));
    const auto start = Clock::now();
    for (Connection& connection : connections_) send(connection);
    context_.run();
    const std::chrono::duration<double, std::milli> took = Clock::now() - start;
    return {.milliseconds = took.count(), .checksum = intact_, .latencies = std::move(latencies_)};
  }

 private:
  struct Connection {
    tcp::socket socket;
    std::array<long, 8> sent{};
    std::array<long, 8> received{};
    Clock::time_point sent_at{};
  };

  void send(Connection& connection) {
    if (unsent_ == 0) return;
    connection.sent.fill(unsent_--);
    connection.sent_at = Clock::now();
    asio::write(connection.socket, asio::buffer(connection.sent));
    asio::async_read(
        connection.socket, asio::buffer(connection.received),
        [&](boost::system::error_code error, std::size_t /*size*/) {
          if (error) throw boost::system::system_error{error, "the echo server"};
          latencies_.push_back((Clock::now() - connection.sent_at) / std::chrono::duration<double, std::nano>{1});
          if (connection.received == connection.sent) ++intact_;
          send(connection);
        });
  }

  asio::io_context context_{BOOST_ASIO_CONCURRENCY_HINT_UNSAFE};
  std::deque<Connection> connections_;
  std::vector<double> latencies_;
  long unsent_ = 0;
  long intact_ = 0;
};

}  // namespace

Measurement load_echo_server(std::uint16_t port, const Trial& trial) {
  Load load;
  for (long count = 0; count < std::min(trial.connections, trial.size); ++count) load.connect(port);
  return load.run(trial.size);
}

}  // namespace bench
