#include "zone/watches.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include "actors/actor.hpp"
#include "actors/ask.hpp"

namespace numberhub::zone {
namespace {

/// In commits. Only a stalled thread fills it: a slow socket is the transport's concern.
constexpr std::size_t watcher_mailbox = 1024;

}  // namespace

class Watches::Watcher final : public actors::Actor<News> {
public:
    Watcher(std::string zone, std::shared_ptr<Caller> caller, Seq after, Listener shared)
        : zone_(std::move(zone)),
          caller_(std::move(caller)),
          position_(after),
          shared_(std::move(shared)) {}

private:
    void receive(News& news) override {
        try {
            pass_on(news.rows);
        } catch (...) {
            // If the actor failed and resumed, the caller would not learn of the gap.
            *shared_.has_missed_news = true;
        }
        if ((position_ < news.last || *shared_.has_missed_news) && wants_more()) {
            *shared_.last = 0;
            caller_->on_watch_lost(zone_);
        }
    }

    void pass_on(const std::vector<SharedRow>& rows) {
        for (const SharedRow& row : rows) {
            if (row->after > position_ || position_ >= row->last || !wants_more()) {
                continue;
            }
            if (position_ == row->after && row->last <= *shared_.last &&
                caller_->on_events(zone_, row)) {
                position_ = row->last;
            } else {
                for_each_event(zone_, *row, [this](const Event& event) {
                    if (event.seq > position_ && wants_more()) {
                        caller_->on_event(event);
                        position_ = event.seq;
                    }
                });
            }
        }
    }

    [[nodiscard]] bool wants_more() const {
        return position_ < *shared_.last && !caller_->is_gone();
    }

    std::string zone_;
    std::shared_ptr<Caller> caller_;
    Seq position_;
    Listener shared_;
};

void Watches::Listener::offer(News&& news) const {
    if (watcher.tell(std::move(news)) == actors::Delivery::full) {
        *has_missed_news = true;
    }
}

bool Watches::has(const Caller& caller) const {
    return std::any_of(listeners_.begin(), listeners_.end(),
                       [&](const Listener& listener) { return listener.caller == &caller; });
}

actors::Task Watches::start(const actors::ActorRef& parent, std::string_view zone,
                            std::shared_ptr<Caller> caller, actors::Dispatcher& home, Seq after) {
    Listener listener{.caller = caller.get(),
                      .last = std::make_shared<std::atomic<Seq>>(UINT64_MAX),
                      .has_missed_news = std::make_shared<std::atomic<bool>>(false)};
    listener.watcher =
        actors::spawn(parent, {},
                      [name = std::string{zone}, to = std::move(caller), after, listener] {
                          return std::make_unique<Watcher>(name, to, after, listener);
                      },
                      {.dispatcher = &home, .mailbox_capacity = watcher_mailbox});
    // First, so that the watch also ends if one of the next steps throws.
    actors::Reply<bool> confirmation{[last = listener.last](const actors::Answer<bool>& answer) {
        if (!answer.value) {
            *last = 0;
        }
    }};
    listeners_.listen(listener);
    listener.offer({history_.rows_after(after), history_.last()});
    return [reply = std::move(confirmation)]() mutable { reply.send(true); };
}

void Watches::end(const Caller* caller, Seq last) {
    for (const Listener& listener : listeners_) {
        if (caller == nullptr || listener.caller == caller) {
            *listener.last = std::min(listener.last->load(), last);
        }
    }
    drop_ended();
}

void Watches::lose_all() {
    listeners_.gossip(News{{}, UINT64_MAX});
    listeners_.deafen_if([](const Listener& listener) {
        listener.watcher.drain_and_stop();
        return true;
    });
}

void Watches::publish(std::vector<SharedRow> rows) {
    for (const SharedRow& row : rows) {
        history_.add(row);
    }
    if (!rows.empty() && !listeners_.empty()) {
        listeners_.gossip(News{std::move(rows), history_.last()});
        drop_ended();
    }
}

void Watches::catch_up(History history) {
    const Seq published = history_.last();
    history_ = std::move(history);
    // A watch may have been told to end at a change that was then not stored, such as a deletion.
    // It would fall silent when another change got that seq.
    for (const Listener& listener : listeners_) {
        if (Seq last = *listener.last; last > history_.last()) {
            listener.last->compare_exchange_strong(last, UINT64_MAX);
        }
    }
    if (!listeners_.empty()) {
        listeners_.gossip(News{history_.rows_after(published), history_.last()});
        drop_ended();
    }
}

void Watches::drop_ended() {
    listeners_.deafen_if([this](const Listener& listener) {
        const bool has_ended = *listener.last <= history_.last();
        if (has_ended) {
            listener.watcher.drain_and_stop();
        }
        return has_ended;
    });
}

}  // namespace numberhub::zone
