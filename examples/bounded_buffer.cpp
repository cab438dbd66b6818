// A request that the buffer cannot serve yet simply stays in its mailbox. There is no stash to manage.
#include <errand/errand.hpp>
#include <iostream>
#include <queue>

using namespace errand;

struct Put {
  int item;
  using reply_type = void;
};
struct Take {
  using reply_type = int;
};

void buffer(std::size_t capacity) {
  for (std::queue<int> items;;)
    receive(when([&](const Put&) { return items.size() < capacity; },
                 [&](Call<Put> put) {
                   items.push(put->item);
                   put.reply();
                 }),
            when([&](const Take&) { return !items.empty(); },
                 [&](Call<Take> take) {
                   take.reply(items.front());
                   items.pop();
                 }));
}

int main() {
  run([] {
    const Pid shelf = spawn_link(buffer, 2);
    spawn_link([shelf] {
      for (int item = 1; item <= 6; ++item) call(shelf, Put{item * item});  // Waits while the buffer is full.
    });
    for (int count = 0; count < 6; ++count) std::cout << "took " << call(shelf, Take{}) << '\n';
  });
}
