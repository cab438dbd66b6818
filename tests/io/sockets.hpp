#pragma once

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/read.hpp>
#include <boost/asio/write.hpp>
#include <errand/asio.hpp>
#include <errand/inspect.hpp>

#include "harness.hpp"

namespace test {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;

struct SocketPair {
  SocketPair() {
    tcp::acceptor listener{io_executor(), {asio::ip::address_v4::loopback(), 0}};
    near.async_connect(listener.local_endpoint(), use_process);
    far = listener.async_accept(use_process);
    far.set_option(tcp::no_delay{true});
  }

  tcp::socket near{io_executor()};
  tcp::socket far{io_executor()};
};

inline void put(tcp::socket& socket, const std::string& text) {
  asio::async_write(socket, asio::buffer(text), use_process);
}

inline std::string get(tcp::socket& socket, std::size_t size, UseProcess token = use_process) {
  std::string text(size, '?');
  asio::async_read(socket, asio::buffer(text), token);
  return text;
}

// No error if it throws none.
error_code error_of(auto action) {
  try {
    action();
    return {};
  } catch (const boost::system::system_error& error) {
    return error.code();
  }
}

inline bool comes_to_wait_for_io(Pid pid) {
  return eventually([=] { return process_info(pid).value().waits_in == WaitKind::io; });
}

}  // namespace test
