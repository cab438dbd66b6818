#pragma once

#include <concepts>
#include <errand/detail/envelope.hpp>
#include <string>
#include <type_traits>
#include <utility>

namespace errand {

// Nested, so that `using namespace errand` leaves these common names to the program.
namespace concepts {

// A type that declares a `reply_type`. It travels by call() and is received as Call<T>.
template <class T>
concept Request = requires { typename std::remove_cvref_t<T>::reply_type; };

// Anything else that can be moved or copied into a mailbox. A C string becomes a std::string.
template <class T>
concept Message = std::constructible_from<detail::SentAs<T>, T> && !Request<T>;

}  // namespace concepts

// A message of any type, as the catch-all clause gets it. Sending it forwards the original.
class AnyMessage {
 public:
  explicit AnyMessage(detail::EnvelopePtr envelope) noexcept : envelope_(std::move(envelope)) {}

  const std::string& type_name() const { return envelope().type->name; }

  bool is_essential() const { return envelope().type->essential; }

  // Null unless the message is exactly a T.
  template <class T>
  T* get_if() {
    return const_cast<T*>(std::as_const(*this).get_if<T>());
  }
  template <class T>
  const T* get_if() const {
    using Plain = std::remove_const_t<T>;
    return envelope().type == &detail::message_type<Plain>() ? &detail::contents<Plain>(envelope()) : nullptr;
  }

  detail::EnvelopePtr release() && {
    envelope().urgent = false;  // That is for the next send to say.
    return std::move(envelope_);
  }

 private:
  // Throws std::logic_error if the message has been moved away.
  detail::Envelope& envelope() const;

  detail::EnvelopePtr envelope_;
};

}  // namespace errand
