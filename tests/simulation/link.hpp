#pragma once

#include <deque>
#include <memory>

#include "tests/simulation/referee.hpp"
#include "tests/zone/node.hpp"

namespace numberhub::simulation {

using zone::test::Node;

/// A request, and what its sender remembers of it.
struct Errand {
    zone::Request request;
    zone::test::Items items;
    std::shared_ptr<Tenure> tenure;
    /// Of its latest attempt.
    TimePoint sent_at;
    unsigned attempts = 0;
};

/// A session over a network that is slow and breaks. It repeats what has no answer, in order, and
/// checks the promises that hold for every reply.
class Link {
public:
    using OnReply = std::function<void(const Errand&, const zone::Reply&)>;

    /// `node` is empty while the server is down.
    Link(World& world, std::unique_ptr<Node>& node, const Referee& referee, OnReply on_reply)
        : world_(world), node_(node), referee_(referee), on_reply_(std::move(on_reply)) {}

    [[nodiscard]] std::size_t open_errands() const { return open_.size(); }
    [[nodiscard]] Seq last_seq() const { return last_seq_; }
    /// Empty while there is no connection.
    [[nodiscard]] const std::shared_ptr<zone::test::Client>& client() const { return client_; }

    void send(std::shared_ptr<Errand> errand) {
        auto attempt = std::make_shared<Attempt>(*this, std::move(errand));
        open_.push_back(attempt);
        if (!client_) {
            return;
        }
        Errand& sent = *attempt->errand;
        sent.sent_at = world_.now();
        attempt->stored_when_sent = referee_.stored();
        ++sent.attempts;
        attempt->caller = client_;
        attempt->calls.push_back({sent.request});
        last_arrival_ = std::max(last_arrival_, world_.now() + world_.latency());
        world_.at(last_arrival_, [this, attempt, run = runs_] {
            if (run == runs_) {
                node_->submit(attempt);
            }
        });
    }

    /// Handles the replies that have come, and mends the connection.
    void poll() {
        if (client_ && world_.has_fault(400)) {
            hang_up();
        }
        if (!client_ && node_ && world_.one_in(5)) {
            connect();
        }
        while (client_ && !open_.empty() && open_.front()->back_at <= world_.now()) {
            const auto attempt = open_.front();
            const auto* refusal = std::get_if<zone::Refusal>(&attempt->reply().outcome);
            if (refusal != nullptr && refusal->error == zone::Error::unavailable) {
                return hang_up();
            }
            open_.pop_front();
            if (const auto seq = attempt->reply().seq) {
                promise(*seq >= last_seq_, "requests take effect in the order sent");
                promise(*seq >= attempt->stored_when_sent, "nothing stored is forgotten");
                last_seq_ = *seq;
            }
            on_reply_(*attempt->errand, attempt->reply());
        }
    }

    void on_server_death() {
        ++runs_;
        client_.reset();
        abandoned_.reset();
    }

private:
    struct Attempt final : zone::test::Sent {
        Attempt(Link& its_link, std::shared_ptr<Errand> its_errand)
            : link(its_link), errand(std::move(its_errand)) {}

        void on_answered() override {
            const Referee& referee = link.referee_;
            promise(reply().seq.value_or(0) <= referee.stored(), "no reply is ahead of the disk");
            const auto* refusal = std::get_if<zone::Refusal>(&reply().outcome);
            if (refusal != nullptr && refusal->error == zone::Error::number_taken) {
                const auto number =
                    static_cast<Number>(refusal->conflicts.at(0).number.value_or(0));
                const bool is_quarantined = refusal->retry_after_ms.has_value();
                promise(referee.was_held(number, is_quarantined ? 0 : stored_when_sent),
                        "no refusal is ahead of the disk");
            }
            back_at = link.world_.now() + link.world_.latency();
        }

        Link& link;
        std::shared_ptr<Errand> errand;
        Seq stored_when_sent = 0;
        TimePoint back_at = TimePoint::max();
    };

    /// The server does not notice, and what is on its way still arrives.
    void hang_up() { abandoned_ = std::exchange(client_, nullptr); }

    void connect() {
        if (const auto old = std::exchange(abandoned_, nullptr)) {
            old->supersede();
            node_->disconnect(old);
        }
        client_ = std::make_shared<zone::test::Client>(world_.below(2));
        last_arrival_ = world_.now();
        for (const auto& attempt : std::exchange(open_, {})) {
            send(attempt->errand);
        }
    }

    World& world_;
    std::unique_ptr<Node>& node_;
    const Referee& referee_;
    OnReply on_reply_;

    std::shared_ptr<zone::test::Client> client_;
    std::shared_ptr<zone::test::Client> abandoned_;
    std::deque<std::shared_ptr<Attempt>> open_;
    TimePoint last_arrival_;
    Seq last_seq_ = 0;
    unsigned runs_ = 0;
};

}  // namespace numberhub::simulation
