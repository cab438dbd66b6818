#pragma once

// What the two servers share.

#include <sys/resource.h>

#include <boost/asio/ip/tcp.hpp>
#include <boost/lexical_cast.hpp>
#include <boost/numeric/conversion/cast.hpp>
#include <errand/asio.hpp>
#include <iostream>
#include <string>

// Throws if the address or the port is wrong or taken. Port 0 picks a free one.
inline boost::asio::ip::tcp::acceptor listen_on(const std::string& address, const std::string& port) try {
  rlimit descriptors{};  // The usual limit is 1,024, and a program may raise it.
  getrlimit(RLIMIT_NOFILE, &descriptors);
  descriptors.rlim_cur = descriptors.rlim_max;
  setrlimit(RLIMIT_NOFILE, &descriptors);

  boost::asio::ip::tcp::acceptor listener{
      errand::io_executor(), {boost::asio::ip::make_address(address), boost::numeric_cast<std::uint16_t>(boost::lexical_cast<int>(port))}};
  std::cout << "listening on " << listener.local_endpoint() << std::endl;
  return listener;
} catch (const std::exception& error) {
  throw std::runtime_error{"cannot listen on " + address + ", port " + port + ": " + error.what()};
}
