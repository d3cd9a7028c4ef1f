#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <typeinfo>
#include <utility>
#include <variant>

namespace actors {

/// What became of a send. Unless it was accepted, the sender still has the message.
enum class Delivery : std::uint8_t {
    accepted,
    full,     ///< The mailbox is at its capacity.
    refused,  ///< Admission is suspended or shut down, or the subject is unwanted.
    stopped,  ///< There is no such actor, or no longer. A dead letter is recorded.
};

/// Names one pending message of one mailbox. Never reused.
enum class Ticket : std::uint64_t { none = 0 };

namespace detail {

std::string demangle(const std::type_info& type);

template <class M>
inline constexpr bool is_variant = false;
template <class... Alternatives>
inline constexpr bool is_variant<std::variant<Alternatives...>> = true;

}  // namespace detail

/// A message's `subject` member if it has one, or else the name of its type; for a variant, that
/// of the alternative held. Dead letters keep it, and peeking and admission go by it.
template <class M>
std::string_view subject_of(const M& message) {
    if constexpr (requires { std::string_view(message.subject); }) {
        return message.subject;
    } else if constexpr (detail::is_variant<M>) {
        return std::visit([](const auto& held) { return subject_of(held); }, message);
    } else {
        static const std::string name = detail::demangle(typeid(M));
        return name;
    }
}

namespace detail {

/// A message in a mailbox, with its type erased.
struct Letter {
    virtual ~Letter() = default;

    void* message = nullptr;
    Letter* next = nullptr;
    Ticket ticket = Ticket::none;
};

template <class M>
struct LetterOf final : Letter {
    explicit LetterOf(M&& sent) : content(std::move(sent)) { message = &content; }
    M content;
};

/// All that the runtime needs to know of a message type.
struct MessageType {
    const std::type_info& id;
    std::unique_ptr<Letter> (*move_into_letter)(void* message);
    std::string_view (*subject)(const void* message);
};

template <class M>
inline constexpr MessageType message_type{
    typeid(M),
    [](void* message) -> std::unique_ptr<Letter> {
        return std::make_unique<LetterOf<M>>(std::move(*static_cast<M*>(message)));
    },
    [](const void* message) { return subject_of(*static_cast<const M*>(message)); }};

}  // namespace detail
}  // namespace actors
