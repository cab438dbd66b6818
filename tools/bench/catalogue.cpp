#include "catalogue.hpp"

#include <array>

namespace bench {
namespace {

long sum_of_leaves(long leaves) { return leaves * (leaves - 1) / 2; }

long primes_up_to(long limit) {
  long count = 0;
  for (long number = 2; number <= limit; ++number) {
    long divisor = 2;
    while (number % divisor != 0) ++divisor;
    if (divisor == number) ++count;
  }
  return count;
}

long solutions_for_nine_queens(long puzzles) { return 352 * puzzles; }

constexpr std::array core{
    Workload{"pingpong", 2'000'000},
    Workload{"call", 500'000},
    Workload{"ring", 5'000'000},
    Workload{"fanin", 5'000'000, 100},
    Workload{"big", 1'200'000, 120},
    Workload{.name = "skynet", .size = 1'000'000, .checksum = sum_of_leaves},
    Workload{"bank", 500'000},
    Workload{.name = "backlog", .size = 20'000, .in_mean = false},
    Workload{"timers", 1'000'000},
    Workload{"restart", 100'000, 100},
    Workload{.name = "idle", .size = 1'000'000, .smallest = 1000, .reports_memory = true},
};

constexpr std::array latency{
    Workload{.name = "wake", .size = 3000, .reports_latency = true},
    Workload{.name = "beside_load:0", .size = 2000, .reports_latency = true},
    Workload{.name = "beside_load:50", .size = 2000, .reports_latency = true},
    Workload{.name = "lateness", .size = 1000, .reports_latency = true},
};

constexpr std::array echo{
    Workload{.name = "echo:1", .size = 30'000, .connections = 1},
    Workload{.name = "echo:100", .size = 200'000, .connections = 100},
    Workload{.name = "echo:10000", .size = 200'000, .connections = 10'000},
};

constexpr std::array savina{
    Workload{"chameneos", 400'000},
    Workload{"philosophers", 400'000, 20},
    Workload{"barber", 100'000, 20},
    Workload{"bounded_buffer", 200'000, 40},
    Workload{.name = "sieve", .size = 20'000, .checksum = primes_up_to},
    Workload{.name = "nqueens", .size = 40, .checksum = solutions_for_nine_queens},
};

constexpr std::array messages{
    Workload{"payload:0", 500'000},
    Workload{"payload:256", 500'000},
    Workload{"payload:4096", 100'000},
    Workload{"payload:1048576", 500},
    Workload{"buffer", 500'000},
    Workload{"clauses:1", 500'000},
    Workload{"clauses:20", 500'000},
    Workload{"backlog:2", 5000},
    Workload{"backlog:200", 5000},
    Workload{"drain:2", 2'000'000, 1000},
    Workload{"drain:200", 2'000'000, 1000},
    Workload{"guards:10", 10'000'000, 10},
    Workload{"guards:10000", 50'000'000, 10'000},
    Workload{"ring:10", 1'000'000},
    Workload{"ring:30000", 1'000'000},
    Workload{"ring:1000000", 1'000'000},
    Workload{"server", 500'000},
    Workload{"named", 500'000},
    Workload{"after", 500'000},
    Workload{"send_request", 300'000},
    Workload{"group:10", 2'000'000, 100},
    Workload{"group:1000", 2'000'000, 10'000},
    Workload{"group:100000", 2'000'000, 10'000},
};

constexpr std::array lifetimes{
    Workload{.name = "parked", .size = 1'000'000, .smallest = 1000, .reports_memory = true},
    Workload{"parallel", 32'000, 64},
    Workload{"pool:4", 200'000, 100},
    Workload{"pool:1000", 200'000, 100},
    Workload{"blocking:1", 10'000},
    Workload{"blocking:100", 100'000, 100},
    Workload{"scope:10", 300'000, 10},
    Workload{"scope:100000", 300'000, 100},
    Workload{"monitor", 1'000'000},
    Workload{"kill:100", 200'000, 100},
    Workload{"kill:100000", 200'000, 100},
    Workload{"links:100", 200'000, 100},
    Workload{"links:100000", 200'000, 100},
    Workload{"restart_throw", 100'000, 100},
    Workload{"dynamic:100", 50'000},
    Workload{"dynamic:100000", 100'000},
    Workload{"start_stop", 1000},
};

constexpr std::array load{
    Workload{.name = "pending_timers", .size = 10'000'000, .reports_memory = true},
    Workload{"arm_cancel", 2'000'000},
    Workload{"sleepers", 1'000'000, 100},
    Workload{"unbounded", 5'000'000, 1000},
    Workload{"drop_newest", 5'000'000, 1000},
    Workload{"drop_oldest", 5'000'000, 1000},
    Workload{"send_wait", 2'000'000},
    Workload{"dead_letters", 3'200'000, 64},
    Workload{"full_load", 30'000},
    Workload{"overload", 30'000},
};

constexpr std::array tooling{
    Workload{"traced", 2'000'000}, Workload{"stats", 1'000'000, 1000}, Workload{"processes", 1'000'000, 1000},
    Workload{"explore", 50'000},   Workload{"virtual_ticks", 86'400},  Workload{"compile", 1},
};

constexpr std::array all{
    Suite{"core", core},         Suite{"latency", latency},     Suite{"echo", echo}, Suite{"savina", savina},
    Suite{"messages", messages}, Suite{"lifetimes", lifetimes}, Suite{"load", load}, Suite{"tooling", tooling},
};

}  // namespace

std::span<const Suite> suites() { return all; }

}  // namespace bench
