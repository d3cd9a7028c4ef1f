#pragma once

#include <deque>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include "zone/batch.hpp"

namespace numberhub::zone::test {

/// An event that owns its texts.
struct Heard {
    explicit Heard(const Event& event)
        : kind(event.kind),
          seq(event.seq),
          numbers(event.numbers),
          objects(event.objects.begin(), event.objects.end()),
          existing(event.existing),
          cause(event.cause),
          owner(event.owner),
          to(event.to) {}

    friend bool operator==(const Heard&, const Heard&) = default;

    EventKind kind;
    Seq seq;
    std::vector<Number> numbers;
    std::vector<std::string> objects;
    std::vector<Number> existing;
    std::string cause;
    std::string owner;
    std::string to;
};

/// Stands for a connection.
class Client final : public Caller {
public:
    using Caller::Caller;

    void on_late_reply(std::string id, Reply reply) override {
        if (!late_replies.emplace(std::move(id), std::move(reply)).second) {
            throw std::logic_error("a waiter was answered twice");
        }
    }
    void on_event(const Event& event) override { events.emplace_back(event); }
    void on_watch_lost(std::string_view /*zone*/) override {}

    std::map<std::string, Reply> late_replies;
    std::vector<Heard> events;
};

/// A list for a request, with the texts that it points to.
class Items {
public:
    Items() = default;
    Items(std::initializer_list<std::string_view> objects) {
        for (const auto object : objects) {
            add(object);
        }
    }
    Items(const Items&) = delete;
    Items& operator=(const Items&) = delete;

    void add(std::string_view object, std::string_view pool = {},
             std::optional<std::int64_t> number = {}) {
        const std::string& own_object = texts_.emplace_back(object);
        items_.push_back({own_object, texts_.emplace_back(pool), number});
    }

    [[nodiscard]] std::span<const Item> all() const { return items_; }

private:
    std::deque<std::string> texts_;
    std::vector<Item> items_;
};

struct Sent : Batch {
    void on_answered() override { is_answered = true; }
    [[nodiscard]] const Reply& reply(std::size_t index = 0) const { return calls.at(index).reply; }

    bool is_answered = false;
};

}  // namespace numberhub::zone::test
