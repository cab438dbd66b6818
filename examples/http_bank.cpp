// A hundred accounts behind Beast: http_bank [PORT [ADDRESS]]
//
//   curl 127.0.0.1:8080/accounts/7
//   curl 127.0.0.1:8080/transfers --data '7 8 250'     # From, to, and how much.
#include <boost/asio/signal_set.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>
#include <errand/asio.hpp>
#include <map>
#include <sstream>

#include "serving.hpp"

using namespace errand;
using namespace std::chrono_literals;
namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using Request = http::request<http::string_body>;
using Response = http::response<http::string_body>;

struct Balance {
  using reply_type = long;
};
struct Book {
  long amount;
  using reply_type = bool;  // False for an overdraft.
};

auto account(long opening_balance) {
  return server(
      opening_balance,
      [](long& balance, Call<Balance> ask) { ask.reply(balance); },
      [](long& balance, Call<Book> book) {
        const bool covered = balance + book->amount >= 0;
        if (covered) balance += book->amount;
        book.reply(covered);
      });
}

using Accounts = std::map<std::string, Name>;

Response respond(http::status status, const std::string& text) {
  Response response{status, 11, text + '\n'};
  response.set(http::field::content_type, "text/plain");
  response.prepare_payload();
  return response;
}

Response transfer(const Accounts& accounts, const std::string& order) {
  std::istringstream words{order};
  std::string from;
  std::string to;
  long amount = 0;
  if (!(words >> from >> to >> amount) || !(words >> std::ws).eof() || amount <= 0)
    return respond(http::status::bad_request, "expected FROM TO AMOUNT, with an amount above zero");
  if (!accounts.contains(from) || !accounts.contains(to)) return respond(http::status::not_found, "no such account");

  const Uninterruptible both_or_neither;
  if (!call(accounts.at(from), Book{-amount})) return respond(http::status::conflict, "overdraft");
  call(accounts.at(to), Book{amount});
  return respond(http::status::ok, "done");
}

Response route(const Accounts& accounts, const Request& request) {
  const std::string path{request.target()};
  const auto found = path.starts_with("/accounts/") ? accounts.find(path.substr(10)) : accounts.end();
  if (found == accounts.end() && path != "/transfers") return respond(http::status::not_found, "no such page");
  const http::verb allowed = found != accounts.end() ? http::verb::get : http::verb::post;
  if (request.method() != allowed) {
    Response response = respond(http::status::method_not_allowed, "wrong method");
    response.set(http::field::allow, to_string(allowed));
    response.keep_alive(false);  // The client of a HEAD would take this body for the next response.
    return response;
  }
  if (allowed == http::verb::post) return transfer(accounts, request.body());
  return respond(http::status::ok, std::to_string(call(found->second, Balance{})));
}

// A request is read whole before any account hears of it.
Response read_and_respond(tcp::socket& socket, boost::beast::flat_buffer& buffer, const Accounts& accounts) try {
  http::request_parser<http::string_body> parser;
  parser.body_limit(1024);
  http::async_read(socket, buffer, parser, use_process(30s));
  Response response = route(accounts, parser.get());
  if (!parser.keep_alive()) response.keep_alive(false);
  return response;
} catch (const boost::system::system_error& error) {
  const auto code = error.code();
  if (code == http::error::end_of_stream || code.category() != make_error_code(http::error::end_of_stream).category()) throw;
  http::status status = http::status::bad_request;
  if (code == http::error::body_limit) status = http::status::payload_too_large;
  if (code == http::error::header_limit || code == http::error::buffer_overflow)
    status = http::status::request_header_fields_too_large;
  Response response = respond(status, code.message());
  response.keep_alive(false);
  return response;
}

void serve(tcp::socket socket, const Accounts* accounts) try {
  boost::beast::flat_buffer buffer{16 << 10};
  for (bool open = true; open;) {
    const Response response = read_and_respond(socket, buffer, *accounts);
    http::async_write(socket, response, use_process(30s));
    open = response.keep_alive();
  }
  // Closing with input unread would reset the connection, and the client might never see the response.
  socket.shutdown(tcp::socket::shutdown_send);
  buffer.clear();
  for (const auto until = now() + 2s; now() < until;) socket.async_read_some(buffer.prepare(4096), use_process(until));
} catch (const boost::system::system_error&) {
  return;  // The client has gone, or stalled.
}

void accept_clients(tcp::acceptor* listener, SupervisorRef clients, const Accounts* accounts) {
  for (;;) clients.spawn({.label = "client"}, serve, listener->async_accept(use_process), accounts);
}

int main(int argc, char** argv) try {
  run([&] {
    asio::signal_set signals{io_executor(), SIGINT, SIGTERM};
    tcp::acceptor listener = listen_on(argc > 2 ? argv[2] : "127.0.0.1", argc > 1 ? argv[1] : "8080");
    Accounts accounts;
    Supervisor bank = supervise({.label = "bank"}, {});
    for (int number = 0; number < 100; ++number) {
      const Name name{"account " + std::to_string(number)};
      accounts.emplace(std::to_string(number), name);
      // A restart would forget the balance, so a crash ends the bank instead.
      bank.start_child(child(name.text(), account(1000)).named(name).restart(Restart::temporary).significant());
    }

    const SupervisorRef clients{bank.start_child(supervisor("clients", {}, {}).restart(Restart::temporary).significant())};
    bank.start_child(child("acceptor", accept_clients, &listener, clients, &accounts).backoff(10ms, 1s));
    signals.async_wait(use_process);
    bank.stop();
    std::cout << "stopped\n";
  });
} catch (const std::exception& error) {
  std::cerr << "http_bank: " << error.what() << "\nUsage: http_bank [PORT [ADDRESS]]\n";
  return 1;
}
