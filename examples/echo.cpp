// An echo server and its client, in one program.
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/write.hpp>
#include <errand/asio.hpp>
#include <iostream>

using namespace errand;
using namespace std::chrono_literals;
namespace asio = boost::asio;
using asio::ip::tcp;

void echo(tcp::socket socket) try {
  for (std::array<char, 1024> data{};;) {
    const std::size_t size = socket.async_read_some(asio::buffer(data), use_process(60s));
    asio::async_write(socket, asio::buffer(data, size), use_process);
  }
} catch (const boost::system::system_error&) {
  return;  // The client has gone, or was silent for a minute.
}

void accept_clients(tcp::acceptor listener) {
  for (;;) spawn(echo, listener.async_accept(use_process));
}

int main() {
  run([] {
    tcp::acceptor listener{io_executor(), {asio::ip::address_v4::loopback(), 0}};
    tcp::socket socket{io_executor()};
    socket.async_connect(listener.local_endpoint(), use_process);
    spawn_link(accept_clients, std::move(listener));

    char letter = 'e';
    asio::async_write(socket, asio::buffer(&letter, 1), use_process);
    letter = '?';
    socket.async_read_some(asio::buffer(&letter, 1), use_process(5s));
    std::cout << "echoed " << letter << '\n';
    try {
      socket.async_read_some(asio::buffer(&letter, 1), use_process(10ms));
    } catch (const boost::system::system_error& error) {
      std::cout << error.code().message() << '\n';
    }
  });
}
