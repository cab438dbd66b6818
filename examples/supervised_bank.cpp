// Accounts crash at random, before or after they book an entry, and tellers are killed in mid-transfer. The total
// stays exact.
#include <errand/errand.hpp>
#include <iostream>
#include <random>
#include <set>
#include <vector>

using namespace errand;
using namespace std::chrono_literals;

struct Entry {
  Ref id;
  long amount;
  using reply_type = void;
};

// What outlives a crash. It stands for a database.
struct Books {
  long balance = 1000;
  std::set<Ref> booked;
};

void account(Books* books) {
  std::minstd_rand luck{std::random_device{}()};
  const auto maybe_crash = [&] {
    if (luck() % 20 == 0) throw std::runtime_error{"power cut"};
  };
  for (;;)
    receive([&](Call<Entry> entry) {
      maybe_crash();
      if (books->booked.insert(entry->id).second) books->balance += entry->amount;  // A repeat changes nothing.
      maybe_crash();
      entry.reply();
    });
}

// Returns how often the outcome was in doubt. The name reaches the next incarnation, so it can simply try again.
int book(const Name& account, long amount) {
  const Entry entry{make_ref(), amount};
  for (int doubts = 0;;) {
    try {
      call(account, entry);
      return doubts;
    } catch (const CallError& error) {
      // Not taken means certainly not booked. Taken means perhaps booked, and only the id makes a retry safe.
      if (error.taken()) ++doubts;
    }
  }
}

void teller(const std::vector<Name>& accounts, unsigned seed) {
  for (std::minstd_rand random{seed};;) {
    int doubts = 0;
    {
      const Uninterruptible both_or_neither;  // A kill waits until the money has arrived.
      doubts += book(accounts[random() % accounts.size()], -25);
      doubts += book(accounts[random() % accounts.size()], +25);
    }
    if (doubts > 0) send(parent(), doubts);
    yield();
  }
}

int main() {
  run({.log_level = LogLevel::off}, [] {
    std::vector<Books> books(5);
    std::vector<Name> accounts;
    Supervisor bank = supervise({.max_restarts = 1'000'000, .period = 1s}, {});
    for (Books& each : books) {
      const Name& name = accounts.emplace_back("account " + std::to_string(accounts.size()));
      bank.start_child(child(name.text(), account, &each).named(name));
    }

    std::vector<Pid> tellers;
    for (unsigned seed = 1; seed <= 4; ++seed) tellers.push_back(spawn_monitor(teller, accounts, seed).pid);
    for (int doubts = 0; doubts < 500;) doubts += receive<int>();
    std::cout << "500 crashes left an entry in doubt\n";
    for (const Pid pid : tellers) kill(pid);
    for (std::size_t count = 0; count < tellers.size(); ++count) std::cout << "teller " << receive<Down>().reason << '\n';

    bank.stop();
    long total = 0;
    for (const Books& each : books) total += each.balance;
    std::cout << "total: " << total << '\n';
  });
}
