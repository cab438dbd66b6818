#pragma once

// What bounds a mailbox; see SpawnOptions. Urgent messages, Exit, Down, replies, and any type that declares
// `static constexpr bool essential = true;` are not counted, so they are always queued and never evicted.

#include <cstddef>
#include <cstdint>
#include <memory>

namespace errand {

namespace detail {
class Room;
}

// What happens when a message finds no room.
enum class Overflow : std::uint8_t {
  drop_newest,  // It is dropped.
  drop_oldest,  // The oldest in that mailbox is dropped instead.
  exit,         // It is dropped, and the receiver ends with an error.
};

// One bound on the mailboxes of all the processes that share it. Copies are the same quota.
class Quota {
 public:
  // Throws std::invalid_argument for zero.
  explicit Quota(std::size_t capacity);
  // A move copies, so that no Quota is ever empty.
  Quota(const Quota&) noexcept = default;
  Quota& operator=(const Quota&) noexcept = default;

  std::size_t capacity() const noexcept;
  // The messages that count against it at this moment.
  std::size_t used() const noexcept;

  const std::shared_ptr<detail::Room>& room() const noexcept { return room_; }

 private:
  std::shared_ptr<detail::Room> room_;
};

}  // namespace errand
