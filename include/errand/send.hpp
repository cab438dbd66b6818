#pragma once

#include <concepts>
#include <errand/message.hpp>
#include <errand/name.hpp>
#include <errand/pid.hpp>
#include <type_traits>
#include <utility>

namespace errand {

// A Pid through which only the messages and requests Ts... compile.
template <class... Ts>
class Address {
 public:
  constexpr Address() noexcept = default;
  constexpr explicit Address(Pid pid) noexcept : pid_(pid) {}

  constexpr operator Pid() const noexcept { return pid_; }
  constexpr auto operator<=>(const Address&) const noexcept = default;

 private:
  Pid pid_;
};

namespace detail {

template <class To, class T>
inline constexpr bool accepts = std::is_convertible_v<const To&, Pid> || std::is_same_v<To, Name>;
template <class... Ts, class T>
inline constexpr bool accepts<Address<Ts...>, T> = (std::is_same_v<Ts, typename MessageTraits<T>::Subject> || ...);

// These take over the envelope.
bool post(Pid to, Envelope* envelope) noexcept;
bool post(const Name& to, Envelope* envelope);
bool post_urgent(Pid to, Envelope* envelope);
bool post_urgent(const Name& to, Envelope* envelope);

template <class T>
Envelope* seal(T&& message) {
  if constexpr (std::is_same_v<SentAs<T>, AnyMessage>) {
    return std::forward<T>(message).release().release();
  } else {
    return make_letter<SentAs<T>>(std::forward<T>(message)).release();
  }
}

}  // namespace detail

namespace concepts {

// A Pid, a Name, or an Address that lists T.
template <class To, class T>
concept RecipientOf = detail::accepts<To, detail::SentAs<T>>;

}  // namespace concepts

// Never waits, and works from any thread. Messages from one sender to one receiver keep their order. False if the
// message was dropped at once, because the process has ended or the name is unknown.
template <concepts::Message T, concepts::RecipientOf<T> To>
bool send(const To& to, T&& message) {
  return detail::post(to, detail::seal(std::forward<T>(message)));
}

// The same, but the message goes ahead of all ordinary ones. Urgent messages keep their order among themselves.
template <concepts::Message T, concepts::RecipientOf<T> To>
bool send_urgent(const To& to, T&& message) {
  return detail::post_urgent(to, detail::seal(std::forward<T>(message)));
}

}  // namespace errand

template <class... Ts>
struct std::hash<errand::Address<Ts...>> : std::hash<errand::Pid> {};
