// Each account is a process, so its balance needs no lock.
#include <errand/errand.hpp>
#include <iostream>
#include <random>
#include <vector>

using namespace errand;

struct Deposit {
  long amount;
  using reply_type = long;
};
struct Withdraw {
  long amount;
  using reply_type = long;
};
struct Balance {
  using reply_type = long;
};

void account(long balance) {
  for (;;)
    receive([&](Call<Deposit> deposit) { deposit.reply(balance += deposit->amount); },
            when([&](const Withdraw& withdraw) { return withdraw.amount > balance; },
                 [&](Call<Withdraw> withdraw) { withdraw.fail(Reason::error("overdraft")); }),
            [&](Call<Withdraw> withdraw) { withdraw.reply(balance -= withdraw->amount); },
            [&](Call<Balance> query) { query.reply(balance); });
}

bool transfer(Pid from, Pid to, long amount) {
  try {
    call(from, Withdraw{amount});
  } catch (const CallError& error) {
    if (error.kind() != CallError::refused) throw;
    return false;
  }
  call(to, Deposit{amount});
  return true;
}

int main() {
  run([] {
    const Pid savings = spawn_link(account, 100);
    const Pid checking = spawn_link(account, 0);
    std::cout << "deposit 50: balance " << call(savings, Deposit{50}) << '\n';
    for (const long amount : {500, 30})
      std::cout << "transfer " << amount << ": " << (transfer(savings, checking, amount) ? "done" : "refused") << '\n';
    std::cout << "savings " << call(savings, Balance{}) << ", checking " << call(checking, Balance{}) << '\n';

    std::vector<Pid> accounts(10);
    for (Pid& pid : accounts) pid = spawn_link(account, 1000);
    Scope tellers;  // Its children may borrow `accounts`.
    for (unsigned seed = 1; seed <= 8; ++seed)
      tellers.spawn([&accounts, seed] {
        std::mt19937 random{seed};
        for (int count = 0; count < 10'000; ++count) transfer(accounts[random() % 10], accounts[random() % 10], 75);
      });
    tellers.join();

    long total = 0;
    for (const Pid pid : accounts) total += call(pid, Balance{});
    std::cout << "total after 80000 concurrent transfers: " << total << '\n';
  });
}
