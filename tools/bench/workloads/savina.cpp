// Shapes from the Savina actor benchmarks (Imam and Sarkar, 2014).

#include <algorithm>
#include <array>
#include <deque>
#include <vector>

#include "workload.hpp"

namespace bench {
namespace {

// Chameneos: creatures meet in pairs at a mall, and take the third colour.

struct Visit {
  Pid from;
  int colour;
};
struct Recolour {
  int colour;
};

void creature(Pid mall, int colour) {
  for (long met = 0;; ++met) {
    send(mall, Visit{self(), colour});
    receive([&](Visit other) { send(other.from, Recolour{colour = (6 - colour - other.colour) % 3}); },
            [&](Recolour order) { colour = order.colour; },
            [&](Stop) {
              send(mall, Done{met});
              quit();
            });
  }
}

long chameneos(long meetings) {
  constexpr int creatures = 100;
  for (int index = 0; index < creatures; ++index) spawn(creature, self(), index % 3);
  while (meetings-- > 0) {
    const Pid first = receive<Visit>().from;
    send(first, receive<Visit>());
  }
  for (int index = 0; index < creatures; ++index) send(receive<Visit>().from, Stop{});
  return gather(creatures) / 2;
}

// Dining philosophers: an arbitrator leaves a request in its mailbox until both forks are free.

constexpr std::size_t seats = 20;

struct Hungry {
  Pid from;
  std::size_t seat;
};
struct Fed {
  std::size_t seat;
};

void arbitrator() {
  std::array<bool, seats> eating{};
  const auto has_forks = [&](const Hungry& guest) {
    return !eating[(guest.seat + 1) % seats] && !eating[(guest.seat + seats - 1) % seats];
  };
  for (;;) {
    receive(when(has_forks,
                 [&](Hungry guest) {
                   eating[guest.seat] = true;
                   send(guest.from, Done{1});
                 }),
            [&](Fed guest) { eating[guest.seat] = false; });
  }
}

long philosophers(long meals) {
  const Pid table = spawn(arbitrator);
  for (std::size_t seat = 0; seat < seats; ++seat) {
    spawn([=] {
      long eaten = 0;
      while (eaten < meals / long{seats}) {
        send(table, Hungry{self(), seat});
        eaten += gather(1);
        send(table, Fed{seat});
      }
      send(parent(), Done{eaten});
    });
  }
  return gather(seats);
}

// Sleeping barber: each customer is a process, and tries again if the ten chairs are taken.

struct Enter {
  Pid customer;
};
struct Full {};

void waiting_room(Pid shop) {
  const Pid barber = spawn([] {
    for (;;) {
      send(receive<Pid>(), Done{1});
      send(parent(), Pong{});
    }
  });
  std::deque<Pid> chairs;  // The first is in the barber's.
  for (;;) {
    receive(
        [&](Enter enter) {
          if (chairs.size() > 10) return void(send(enter.customer, Full{}));
          chairs.push_back(enter.customer);
          if (chairs.size() == 1) send(barber, chairs.front());
        },
        [&](Pong) {
          chairs.pop_front();
          if (!chairs.empty()) send(barber, chairs.front());
          send(shop, Done{1});
        });
  }
}

long barber(long haircuts) {
  const Pid room = spawn(waiting_room, self());
  const auto customer = [room] {
    do {
      send(room, Enter{self()});
    } while (receive([](Full) { return true; }, [](Done) { return false; }));
  };
  long done = 0;
  while (done < haircuts) {
    for (int index = 0; index < 20; ++index) spawn(customer);
    done += gather(20);
  }
  return done;
}

// Bounded buffer: forty producers and forty consumers share fifty places.

struct Put {
  Pid from;
  long item;
};
struct Take {
  Pid from;
};

void shared_buffer() {
  for (std::deque<long> items;;) {
    receive(when([&](const Put&) { return items.size() < 50; },
                 [&](Put put) {
                   items.push_back(put.item);
                   send(put.from, Pong{});
                 }),
            when([&](const Take&) { return !items.empty(); },
                 [&](Take take) {
                   send(take.from, Done{items.front()});
                   items.pop_front();
                 }));
  }
}

long bounded_buffer(long items) {
  const Pid shared = spawn(shared_buffer);
  for (int index = 0; index < 40; ++index) {
    spawn([=] {
      for (long count = 0; count < items / 40; ++count) {
        send(shared, Put{self(), 1});
        receive<Pong>();
      }
    });
    spawn([=] {
      long sum = 0;
      for (long count = 0; count < items / 40; ++count) {
        send(shared, Take{self()});
        sum += gather(1);
      }
      send(parent(), Done{sum});
    });
  }
  return gather(40);
}

// Sieve: a chain of filters, one for each prime.

void filter(Pid root, long primes) {
  const long prime = receive([](long number) { return number; },
                             [&](Stop) -> long {
                               send(root, Done{primes});
                               quit();
                             });
  const Pid next = spawn(filter, root, primes + 1);
  while (receive([&](long number) { return number % prime == 0 || send(next, number); }, [](Stop) { return false; })) {
  }
  send(next, Stop{});
}

long sieve(long limit) {
  const Pid first = spawn(filter, self(), 0L);
  for (long number = 2; number <= limit; ++number) send(first, number);
  send(first, Stop{});
  return gather(1);
}

// N queens: a master deals boards to twenty workers. They send back the shallow ones, and search the rest.

constexpr int rows = 9;
constexpr int shared_rows = 4;

struct Board {
  std::array<int, rows> columns{};
  int filled = 0;
};
struct Searched {
  long solutions;
};

void for_each_move(const Board& board, auto visit) {
  for (int column = 0; column < rows; ++column) {
    int distance = board.filled;
    const auto attacks = [&](int other) { return std::abs(other - column) == distance-- || other == column; };
    if (std::any_of(board.columns.begin(), board.columns.begin() + board.filled, attacks)) continue;
    Board next = board;
    next.columns[static_cast<std::size_t>(next.filled++)] = column;
    visit(next);
  }
}

long search(const Board& board) {
  if (board.filled == rows) return 1;
  long solutions = 0;
  for_each_move(board, [&](const Board& next) { solutions += search(next); });
  return solutions;
}

void solver() {
  for (;;) {
    const auto board = receive<Board>();
    if (board.filled < shared_rows) for_each_move(board, [](const Board& next) { send(parent(), next); });
    send(parent(), Searched{board.filled < shared_rows ? 0 : search(board)});
  }
}

long nqueens(long puzzles) {
  std::vector<Pid> solvers(20);
  for (Pid& pid : solvers) pid = spawn(solver);
  long solutions = 0;
  while (puzzles-- > 0) {
    send(solvers[0], Board{});
    for (std::size_t dealt = 1, searched = 0; searched < dealt;) {
      receive([&](const Board& board) { send(solvers[dealt++ % solvers.size()], board); },
              [&](Searched result) {
                ++searched;
                solutions += result.solutions;
              });
    }
  }
  return solutions;
}

const Registration savina_suite{
    {"chameneos", chameneos}, {"philosophers", philosophers}, {"barber", barber}, {"bounded_buffer", bounded_buffer},
    {"sieve", sieve},         {"nqueens", nqueens},
};

}  // namespace
}  // namespace bench
