// A chat server: chat_server [PORT [ADDRESS [IDLE_SECONDS]]]. Try it with `nc 127.0.0.1 7000`.
#include <boost/asio/read_until.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/write.hpp>
#include <errand/asio.hpp>
#include <map>

#include "serving.hpp"

using namespace errand;
using namespace std::chrono_literals;
namespace asio = boost::asio;
using asio::ip::tcp;

const Name rooms{"rooms"};
const Name clients{"clients"};

struct Enter {
  std::string room;
  using reply_type = Group;
};
struct Sweep {};
struct Said {
  std::string line;
};

using Rooms = std::map<std::string, Group>;

auto room_keeper() {
  return server([] { return send_every(self(), 10s, Sweep{}), Rooms{}; },
                [](Rooms& all, Call<Enter> enter) {
                  const Group& room = all[enter->room];
                  room.join(enter.caller());
                  enter.reply(room);
                },
                [](Rooms& all, Sweep) { std::erase_if(all, [](const auto& room) { return room.second.size() == 0; }); });
}

class Client {
 public:
  explicit Client(tcp::socket socket) : socket_(std::move(socket)) {}

  void chat(std::chrono::seconds idle_limit) {
    trap_exits();
    socket_.set_option(asio::socket_base::send_buffer_size{64 << 10});
    socket_.set_option(tcp::no_delay{true});
    write("* welcome to the lobby; the commands are /name NAME and /join ROOM");
    for (;;) {
      PendingIo<std::size_t> reading = asio::async_read_until(socket_, asio::dynamic_buffer(input_, 1024), '\n', use_mailbox);
      for (const auto idle_at = now() + idle_limit; reading;)
        receive([&](IoDone) { obey(take_line(reading.get())); },
                [&](const Said& said) { write(said.line); },
                [&](const Exit&) { leave("* the server is stopping"); },
                deadline(idle_at, [&] { leave("* you were idle for too long"); }));
    }
  }

 private:
  void write(const std::string& line) { asio::async_write(socket_, asio::buffer(line + '\n'), use_process(3s)); }

  [[noreturn]] void leave(const std::string& why) {
    write(why);
    quit();
  }

  std::string take_line(std::size_t size) {
    std::string line = input_.substr(0, size);
    input_.erase(0, size);
    std::erase_if(line, [](unsigned char character) { return std::iscntrl(character) != 0; });
    return line;
  }

  void obey(const std::string& line) {
    if (line.starts_with("/name ")) {
      name_ = line.substr(6, 30);
      write("* you are " + name_);
    } else if (line.starts_with("/join ")) {
      room_.leave(self());
      room_ = call(rooms, Enter{line.substr(6)});
      write("* you are in " + line.substr(6));
    } else {
      room_.publish(Said{name_ + ": " + line});
    }
    sleep_for(50ms);  // Or one client could outrun the others' links, and get them evicted.
  }

  tcp::socket socket_;
  std::string input_;
  std::string name_ = "guest";
  Group room_ = call(rooms, Enter{"lobby"});
};

void serve(tcp::socket socket, std::chrono::seconds idle_limit) try {
  Client{std::move(socket)}.chat(idle_limit);
} catch (const boost::system::system_error&) {
  return;  // The client has gone, has stopped reading, or sent too long a line.
}

// A reader that falls 1,000 lines behind is evicted, even in the middle of a write.
void accept_clients(tcp::acceptor* listener, std::chrono::seconds idle_limit) {
  const SupervisorRef supervisor{whereis(clients).value()};
  for (;;)
    supervisor.spawn({.label = "client", .capacity = 1000, .overflow = Overflow::exit}, serve,
                     listener->async_accept(use_process), idle_limit);
}

int main(int argc, char** argv) try {
  run([&] {
    const std::chrono::seconds idle_limit{argc > 3 ? boost::lexical_cast<int>(argv[3]) : 300};
    if (idle_limit <= 0s) throw std::invalid_argument{"IDLE_SECONDS must be positive"};
    asio::signal_set signals{io_executor(), SIGINT, SIGTERM};
    tcp::acceptor listener = listen_on(argc > 2 ? argv[2] : "127.0.0.1", argc > 1 ? argv[1] : "7000");
    Supervisor chat = supervise({.strategy = Strategy::rest_for_one, .label = "chat"}, {
                                                                                           child("rooms", room_keeper()).named(rooms),
                                                                                           supervisor("clients", {}, {}).named(clients),
                                                                                           child("acceptor", accept_clients, &listener, idle_limit).backoff(10ms, 1s),  // It may run out of descriptors.
                                                                                       });
    signals.async_wait(use_process);
    chat.stop();
    std::cout << "stopped\n";
  });
} catch (const std::exception& error) {
  std::cerr << "chat_server: " << error.what() << "\nUsage: chat_server [PORT [ADDRESS [IDLE_SECONDS]]]\n";
  return 1;
}
