// Two tellers each read a balance and write it back with a deposit added. In a normal run the first is nearly always
// done before the second begins, and no deposit is lost.

#include <errand/testing.hpp>
#include <iostream>

using namespace errand;

struct Read {
  using reply_type = int;
};
struct Write {
  int balance;
  using reply_type = void;
};

void teller(Pid account, int amount) { call(account, Write{call(account, Read{}) + amount}); }

bool both_deposits_count() {
  const auto read = [](int& balance, Call<Read> request) { request.reply(balance); };
  const auto write = [](int& balance, Call<Write> request) {
    balance = request->balance;
    request.reply();
  };
  Scope scope;
  const Pid account = scope.spawn({.label = "account"}, server(0, read, write));
  Scope tellers;
  tellers.spawn({.label = "first"}, teller, account, 10);
  tellers.spawn({.label = "second"}, teller, account, 5);
  tellers.join();
  return call(account, Read{}) == 15;
}

int main() {
  int lost = 0;
  for (int count = 0; count < 1000; ++count) lost += run(both_deposits_count) ? 0 : 1;
  std::cerr << lost << " of 1000 normal runs lost a deposit\n";

  const std::optional<Failure> failure = explore(1000, both_deposits_count);
  if (!failure) return 1;
  std::cout << "seed " << failure->seed << " loses one; replaying it:\n";
  const bool counted = simulate(failure->seed, {.trace = &std::cout, .trace_all = true}, both_deposits_count);
  return counted ? 1 : 0;
}
