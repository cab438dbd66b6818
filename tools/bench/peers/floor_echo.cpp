// The echo workloads' server on bare Asio callbacks: floor_echo WORKLOAD SIZE THREADS

#include <array>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/write.hpp>
#include <iostream>
#include <memory>
#include <thread>
#include <vector>

namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;

struct Session {
  tcp::socket socket;
  std::array<char, 1024> data{};
};

void echo(std::unique_ptr<Session> owner) {
  Session& session = *owner;
  session.socket.async_read_some(
      asio::buffer(session.data), [&session, owner = std::move(owner)](error_code error, std::size_t size) mutable {
        if (error) return;
        asio::async_write(session.socket, asio::buffer(session.data, size),
                          [owner = std::move(owner)](error_code failure, std::size_t /*size*/) mutable {
                            if (!failure) echo(std::move(owner));
                          });
      });
}

void accept_clients(tcp::acceptor& listener) {
  listener.async_accept([&](error_code error, tcp::socket socket) {
    if (error) throw boost::system::system_error{error};
    socket.set_option(tcp::no_delay{true});
    echo(std::make_unique<Session>(Session{std::move(socket)}));
    accept_clients(listener);
  });
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4 || !std::string_view{argv[1]}.starts_with("echo")) return 3;
  const int threads = std::stoi(argv[3]);
  asio::io_context context{threads};
  tcp::acceptor listener{context, {asio::ip::address_v4::loopback(), 0}};
  std::cout << listener.local_endpoint().port() << std::endl;
  accept_clients(listener);
  std::vector<std::jthread> others;
  while (std::ssize(others) < threads - 1) others.emplace_back([&] { context.run(); });
  context.run();
}
