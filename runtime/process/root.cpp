#include "process/root.hpp"

#include "process/newborn.hpp"
#include "process/system.hpp"

namespace errand::detail {
namespace {

class LastBody final : public Body {
 public:
  LastBody(System& system, BodyPtr body) noexcept : system_(system), body_(std::move(body)) {}

  Progress run(Reason& failure) noexcept override {
    const Progress progress = body_->run(failure);
    system_.become_quiet();
    return progress;
  }

 private:
  System& system_;
  BodyPtr body_;
};

}  // namespace

Root::Root(System& system, BodyPtr body, bool last) {
  if (last) body = std::make_unique<LastBody>(system, std::move(body));
  Newborn root{system, {.label = "root"}, std::move(body)};
  root.observe(*this);
  root.leave_report_to_parent();
  pid_ = root.start();
}

void Root::await() {
  ended_.wait();
  if (ending_.by_signal) throw ExitError{ending_.reason};
  if (ending_.reason != Reason::Kind::normal) rethrow(ending_.reason);
}

}  // namespace errand::detail
