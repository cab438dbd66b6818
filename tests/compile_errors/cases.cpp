// Each case must fail to compile, with one error that contains the text beside it. With no case chosen the file must
// compile, without a warning, beside the system headers whose names errand shares.

#include <sys/socket.h>
#include <unistd.h>

#include <csignal>
#include <errand/errand.hpp>
#if !defined(CASE)
#include <utility>  // Boost 1.74 to 1.81 use it without including it.

#include <boost/asio/spawn.hpp>
#endif

using namespace errand;
using namespace std::chrono_literals;

// Common names that `using namespace errand` must leave alone.
struct Message {
  int id;
  int size;
};
struct Request {
  using reply_type = int;
};

void call(Pid pid, const std::string& text);

int use([[maybe_unused]] Pid pid) {
#if !defined(CASE)
  spawn([](const boost::asio::io_context::executor_type&) {}, boost::asio::io_context{}.get_executor());
  spawn({.pinned = true}, [] {});
  link(pid);
  unlink(pid);
  kill(pid);
  send(pid, Message{});
  spawn(server(std::function<void(int)>{}, [](std::function<void(int)>& callback, int value) { callback(value); }));
  call(pid, "a function of the program's own");
  return receive(when(fields(1U, _), [](Message) { return 1; }), after(1s, [&] { return call(pid, Request{}); }));
#elif CASE == 1   // auto is not allowed
  return receive([](auto) { return 1; });
#elif CASE == 2   // a clause must be a function
  return receive(42);
#elif CASE == 3   // exactly one parameter
  return receive([](int, int) { return 1; });
#elif CASE == 4   // exactly one parameter
  return receive([] { return 1; });
#elif CASE == 5   // is received as Call<T>
  return receive([](Request) { return 1; });
#elif CASE == 6   // needs a T that declares a reply_type
  return receive([](Call<Message>) { return 1; });
#elif CASE == 7   // sent as std::string
  return receive([](const char*) { return 1; });
#elif CASE == 8   // must return the same type
  return receive([](int) { return 1; }, [](long) { return 1L; });
#elif CASE == 9   // converts to R
  return receive_as<int>([](int) { return "text"; });
#elif CASE == 10  // the pattern does not suit
  return receive(when("text", [](Message) { return 1; }));
#elif CASE == 11  // the pattern does not suit
  return receive(when([](const std::string&) { return true; }, [](Message) { return 1; }));
#elif CASE == 12  // one pattern for each member
  return receive(when(fields(1), [](Message) { return 1; }));
#elif CASE == 13  // one pattern for each member
  return receive(when(fields(1, 2, 3), [](Message) { return 1; }));
#elif CASE == 14  // the pattern does not suit
  return receive(when(field(&Down::pid, pid), [](Message) { return 1; }));
#elif CASE == 15  // takes no parameter
  return receive(after(1s, [](int) { return 1; }));
#elif CASE == 16  // at most one after
  return receive(after(1s, [] { return 1; }), after(2s, [] { return 2; }));
#elif CASE == 17  // at least one clause
  return receive();
#elif CASE == 18  // is received as Call<T>
  return receive<Request>(), 1;
#elif CASE == 19  // ARequestNeedsCallNotSend
  return send(pid, Request{});
#elif CASE == 20  // no matching function
  return send(Address<int>{pid}, Message{});
#elif CASE == 21  // a server's handler takes
  return spawn(server(0, [](auto&, Message) {})), 1;
#elif CASE == 22  // a server's handler takes
  return spawn(server(0, [](int, Message) {})), 1;
#elif CASE == 23  // the pattern does not suit
  return spawn(server(0, when("text", [](int&, Message) {}))), 1;
#elif CASE == 24  // AChildMustBeCopyable
  return child("unique", [held = std::make_unique<int>()] {}), 1;
#elif CASE == 25  // NeedsAMessageWithAReplyType
  return call(pid, Message{}, 1s), 1;
#elif CASE == 26  // NotAGroupOrAnOptional
  return send(whereis(Name{"db"}), Message{});
#elif CASE == 27  // MustTakeTheseArguments
  return spawn([](int&) {}, 1), 1;
#elif CASE == 28  // MustTakeTheseArguments
  return spawn_link(
             {.label = "short"}, [](int, int) {}, 1),
         1;
#elif CASE == 29  // APoolNeedsAServer
  return pool("pool", Name{"jobs"}, 4, [] {}), 1;
#elif CASE == 30  // ADeadlineNeedsASteadyClockPoint
  return deadline(5s, [] {}), 1;
#elif CASE == 31  // so give a value
  return receive<Call<Request> >().reply(), 1;
#elif CASE == 32  // only returns a server
  return spawn([] { return server(0, [](Message) {}); }), 1;
#elif CASE == 33  // answer a Call with reply
  return spawn(server(0, [](int& state, Call<Request>) { return state; })), 1;
#elif CASE == 34  // first argument is its state
  return spawn(server([](Message) {}, [](Call<Request>) {})), 1;
#elif CASE == 35  // for a Call<T> too
  return receive(when([](const Call<Request>&) { return true; }, [](Call<Request>) { return 1; }));
#endif
}
