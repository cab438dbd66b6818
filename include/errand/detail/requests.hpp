#pragma once

#include <errand/detail/exchange.hpp>
#include <errand/reply.hpp>
#include <type_traits>
#include <utility>

namespace errand::detail {

template <class T>
struct OpenedExchange {
  Pending<ReplyTo<T>> pending;
  EnvelopePtr envelope;
  Exchange* exchange;
};

template <class From, class T = std::remove_cvref_t<From>>
OpenedExchange<T> open_exchange(From&& request, TimeLimit limit) {
  auto* const slot = new RequestSlot<T>{message_type<Call<T>>(), limit, std::forward<From>(request)};
  Pending<ReplyTo<T>> pending{slot};
  EnvelopePtr envelope = make_letter<Call<T>>(Call<T>{slot});
  return {std::move(pending), std::move(envelope), slot};
}

}  // namespace errand::detail
