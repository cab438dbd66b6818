// Checks the runtime's concurrent code under the C++ memory model: model_check [part of a scenario's name]
// Without that it runs all but those that are named as long.

#include <iostream>
#include <thread>

#include "scenarios.hpp"

namespace {

using namespace model;

bool holds(const Plan& plan, const Search& search) {
  const Verdict verdict = verify(plan.make, plan.threads, search);
  std::cout << plan.name << ": " << (verdict.passed ? "no fault in " : "FAILED after ") << verdict.executions;
  if (search.preemptions < 0) {
    std::cout << " random executions" << std::endl;
  } else {
    std::cout << " executions, all with up to " << search.preemptions << " preemptions" << std::endl;
  }
  if (!verdict.passed) std::cout << verdict.history;
  return verdict.passed;
}

bool is_caught(const Plan& plan, const Weakening& weakening) {
  std::cout << "  with the " << weakening.operation << " in " << weakening.function << " relaxed: ";
  for (const Search& search : plan.searches) {
    const Verdict verdict = verify(plan.make, plan.threads, search, weakening);
    if (verdict.passed) continue;
    std::cout << verdict.fault << " in execution " << verdict.executions << ", as it should" << std::endl;
    return true;
  }
  std::cout << "FAILED to find a fault" << std::endl;
  return false;
}

}  // namespace

int main(int argc, char** argv) {
  std::thread{[] {}}.join();  // Until there has been a second thread, shared_ptr counts without atomics.
  std::vector<Plan> plans = structure_plans();
  for (const Plan& plan : runtime_plans()) plans.push_back(plan);
  std::erase_if(plans, [&](const Plan& plan) {
    return argc > 1 ? plan.name.find(argv[1]) == std::string::npos : plan.name.starts_with("long:");
  });
  if (plans.empty()) std::cerr << "No scenario has that in its name.\n";

  bool passed = !plans.empty();
  for (const Plan& plan : plans) {
    for (const Search& search : plan.searches) passed &= holds(plan, search);
    for (const Weakening& weakening : plan.needs) passed &= is_caught(plan, weakening);
  }
  return passed ? 0 : 1;
}
