#include <errand/server.hpp>

#include "process/describe.hpp"
#include "process/roles.hpp"
#include "process/signals.hpp"
#include "supervision/plans.hpp"
#include "supervision/reports.hpp"

namespace errand::detail {

void ServerBase::drop_unhandled(Exit exit) {
  detail::drop_unhandled(*current_process(), make_letter<Exit>(std::move(exit)));
}

void ServerBase::rethrow_unless_resumed() const {
  if (is_a<Unwind>(std::current_exception())) throw;
  const Reason reason = Reason::error(std::current_exception());
  if (directive_for(*plan_, reason) != Directive::resume) throw;
  const Process& self = *current_process();
  self.system->log.write(LogLevel::error, [&] {
    return describe(*plan_) + ' ' + to_string(self.id) + " under " + to_string(self.parent) +
           " threw: " + to_string(reason) + "; resuming it";
  });
}

}  // namespace errand::detail
