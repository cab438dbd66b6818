// The observer's web server: a process for each connection, in a runtime that no snapshot sees.

#include <algorithm>
#include <boost/asio/as_tuple.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <errand/asio.hpp>
#include <errand/observer.hpp>

#include "io/real_world.hpp"
#include "observer/census.hpp"
#include "observer/metrics.hpp"
#include "observer/page.hpp"
#include "process/root.hpp"
#include "process/system.hpp"

namespace errand {
namespace detail {
namespace {

namespace http = boost::beast::http;
using boost::asio::ip::tcp;
using namespace std::chrono_literals;
using Request = http::request<http::empty_body>;
using Response = http::response<http::string_body>;

constexpr std::size_t most_connections = 256;
constexpr auto patience = 10s;

struct Look {
  enum class At { state, metrics } at;
  using reply_type = std::string;
};

struct Site {
  Pid census;
  std::vector<std::string> hosts;
};

// A page from elsewhere can point its own name at this address, but cannot change the Host that the browser sends.
bool is_for_this_host(const Request& request, const boost::asio::ip::address& local, const Site& site) {
  if (request.count(http::field::host) != 1) return false;
  std::string host{request[http::field::host]};
  // Any port will do, since a tunnel changes it.
  if (const auto end = host.find_last_not_of("0123456789"); end != std::string::npos && host[end] == ':')
    host.resize(end);
  const auto is_named = [&](const std::string& name) { return boost::beast::iequals(name, host); };
  if (is_named("localhost") || std::ranges::any_of(site.hosts, is_named)) return true;

  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  boost::system::error_code not_numeric;
  const auto address = boost::asio::ip::make_address(host, not_numeric);
  return !not_numeric && (address.is_loopback() || address.is_unspecified() || address == local ||
                          local.to_string() == "::ffff:" + host);
}

Response reply(http::status status, const char* type, std::string_view body) {
  Response response{status, 11, body};
  response.set(http::field::content_type, type);
  response.set(http::field::cache_control, "no-store");
  response.set("X-Content-Type-Options", "nosniff");
  response.set("Content-Security-Policy", "default-src 'self'; img-src data:; frame-ancestors 'none'");
  response.prepare_payload();
  return response;
}

Response refuse(http::status status, std::string_view why) { return reply(status, "text/plain; charset=utf-8", why); }

Response answer(const Request& request, const Site& site) {
  if (request.method() != http::verb::get && request.method() != http::verb::head) {
    Response response = refuse(http::status::method_not_allowed, "The observer is read-only.\n");
    response.set(http::field::allow, "GET, HEAD");
    return response;
  }
  const auto ok = [](const char* type, std::string_view body) { return reply(http::status::ok, type, body); };
  const auto look = [&](Look::At at) { return call(site.census, Look{at}, never); };
  const auto path = request.target().substr(0, request.target().find('?'));
  if (path == "/") return ok("text/html; charset=utf-8", page_html);
  if (path == "/observer.css") return ok("text/css; charset=utf-8", page_css);
  if (path == "/observer.js") return ok("text/javascript; charset=utf-8", page_js);
  if (path == "/state") return ok("application/json", look(Look::At::state));
  if (path == "/metrics") return ok("text/plain; version=0.0.4; charset=utf-8", look(Look::At::metrics));
  return refuse(http::status::not_found, "There is no such page.\n");
}

Response read_and_answer(tcp::socket& socket, boost::beast::flat_buffer& buffer, const Site& site) {
  http::request_parser<http::empty_body> parser;
  parser.header_limit(64 << 10);  // Other servers on localhost leave cookies.
  if (const auto [error, size] =
          http::async_read_header(socket, buffer, parser, boost::asio::as_tuple(use_process(patience)));
      error) {
    if (!parser.got_some()) throw boost::system::system_error{error};
    Response response = refuse(http::status::bad_request, error.message() + '\n');
    response.keep_alive(false);
    return response;
  }
  const Request& request = parser.get();
  Response response = is_for_this_host(request, socket.local_endpoint().address(), site)
                          ? answer(request, site)
                          : refuse(http::status::forbidden,
                                   "The Host header is foreign. To allow it, add it to ObserverOptions::hosts.\n");
  if (request.method() == http::verb::head) response.body().clear();
  response.version(request.version());
  response.keep_alive(request.keep_alive() && parser.is_done());
  return response;
}

void converse(tcp::socket socket, const Site& site) try {
  boost::beast::flat_buffer buffer;
  for (bool open = true; open;) {
    const Response response = read_and_answer(socket, buffer, site);
    http::async_write(socket, response, use_process(patience));
    open = response.keep_alive();
  }
} catch (const boost::system::system_error&) {
  return;  // The client has left or stalled.
}

[[noreturn]] void accept_clients(tcp::acceptor acceptor, std::vector<std::string> hosts) {
  const Site site{
      spawn(server(Census{},
                   [](Census& census, const Call<Look>& look) {
                     if_memory_allows([&] {
                       look.reply(look->at == Look::At::state ? census.state() : as_metrics(census.stats()));
                     });
                   })),
      std::move(hosts)};
  for (;;) {
    try {
      spawn({.label = "observer's client"}, converse, acceptor.async_accept(use_process), site);
    } catch (const SpawnError&) {
      continue;  // There are too many, so this one has been closed.
    } catch (const std::exception&) {
      sleep_for(100ms);  // The program is out of descriptors or memory, for now.
    }
  }
}

}  // namespace
}  // namespace detail

struct Observer::Service {
  ~Service() { system.stop(); }

  detail::Tally::CrashWatcher crash_watcher;
  detail::System system{
      {.workers = 1, .max_processes = detail::most_connections + 2, .long_hold = std::chrono::hours{1}}};
  boost::asio::ip::tcp::endpoint endpoint;
};

Observer::Observer(const ObserverOptions& options) {
  detail::require_real_world("Observer");
  boost::system::error_code not_numeric;
  const auto address = boost::asio::ip::make_address(options.address, not_numeric);
  if (not_numeric)
    throw std::invalid_argument{"errand: ObserverOptions::address must be numeric, not " + options.address};
  service_ = std::make_unique<Service>();
  const auto listen = [&] {
    boost::asio::ip::tcp::acceptor acceptor{io_executor(), {address, options.port}};
    service_->endpoint = acceptor.local_endpoint();
    spawn({.label = "observer"}, detail::accept_clients, std::move(acceptor), options.hosts);
  };
  try {
    detail::Root{service_->system, detail::make_body(listen), false}.await();
  } catch (const boost::system::system_error& error) {
    throw std::runtime_error{"errand::Observer cannot listen on \"" + options.address + "\", port " +
                             std::to_string(options.port) + ": " + error.code().message()};
  }
}

Observer::~Observer() = default;

std::uint16_t Observer::port() const noexcept { return service_->endpoint.port(); }

std::string Observer::url() const {
  const boost::asio::ip::address address = service_->endpoint.address();
  return "http://" + (address.is_v6() ? '[' + address.to_string() + ']' : address.to_string()) + ':' +
         std::to_string(port()) + '/';
}

}  // namespace errand
