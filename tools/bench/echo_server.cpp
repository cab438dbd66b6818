// The echo workloads' server on errand: bench_errand_echo WORKLOAD SIZE WORKERS

#include <array>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/write.hpp>
#include <errand/asio.hpp>
#include <iostream>

using namespace errand;
namespace asio = boost::asio;
using asio::ip::tcp;

namespace {

void echo(tcp::socket socket) {
  socket.set_option(tcp::no_delay{true});
  for (std::array<char, 1024> data{};;) {
    const std::size_t size = socket.async_read_some(asio::buffer(data), use_process);
    asio::async_write(socket, asio::buffer(data, size), use_process);
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) return 3;
  run({.workers = static_cast<unsigned>(std::stoul(argv[3])), .log_level = LogLevel::off}, [] {
    tcp::acceptor listener{io_executor(), {asio::ip::address_v4::loopback(), 0}};
    std::cout << listener.local_endpoint().port() << std::endl;
    for (;;) spawn(echo, listener.async_accept(use_process));
  });
}
