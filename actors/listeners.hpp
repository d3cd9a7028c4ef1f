#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <utility>
#include <vector>

namespace actors {

template <class Listener>
struct Listen {
    Listener listener;
};

template <class Listener>
struct Deafen {
    Listener listener;
};

template <class Listener>
struct WithListeners {
    std::function<void(const Listener&)> apply;
};

/// A set of listeners in order of arrival, kept by one actor, which passes the three messages above
/// to handle(). A listener is a Ref<M>, or anything else with ==. They are not watched.
template <class Listener>
class Listeners {
public:
    /// Both return whether the set changed.
    bool listen(Listener listener) {
        if (std::find(members_.begin(), members_.end(), listener) != members_.end()) {
            return false;
        }
        members_.push_back(std::move(listener));
        return true;
    }
    bool deafen(const Listener& listener) { return std::erase(members_, listener) != 0; }

    template <class Predicate>
    void deafen_if(Predicate predicate) {
        std::erase_if(members_, predicate);
    }

    void handle(const Listen<Listener>& message) { listen(message.listener); }
    void handle(const Deafen<Listener>& message) { deafen(message.listener); }
    void handle(const WithListeners<Listener>& message) const {
        std::for_each(members_.begin(), members_.end(), message.apply);
    }

    /// Gives each listener's offer() a copy. For a Ref, a refusal becomes a dead letter.
    template <class M>
    void gossip(const M& message) const {
        for (const auto& listener : members_) {
            listener.offer(M(message));
        }
    }

    [[nodiscard]] bool empty() const { return members_.empty(); }
    [[nodiscard]] std::size_t size() const { return members_.size(); }
    [[nodiscard]] auto begin() const { return members_.begin(); }
    [[nodiscard]] auto end() const { return members_.end(); }

private:
    std::vector<Listener> members_;
};

}  // namespace actors
