#pragma once

namespace errand::detail {

// The model's threads share one real thread, and have small stacks.
class SignalStack {};

}  // namespace errand::detail
