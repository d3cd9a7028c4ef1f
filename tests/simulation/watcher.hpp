#pragma once

#include "tests/simulation/process.hpp"

namespace numberhub::simulation {

/// Follows a zone's events, and resumes after the last one that it heard.
class Watcher {
public:
    explicit Watcher(Stage& stage)
        : stage_(stage),
          history_(*stage.server.history(stage.zone)),
          link_(stage.world, stage.server, "watcher", Link::Kind::session) {
        link_.on_no_watch = [this] { is_watching_ = false; };
        link_.on_new_store = [this] { heard_ = history_.stored(); };
        link_.on_event = [this](const zone::Event& event) {
            stage_.world.promise(event.seq <= heard_ + 1, "a watcher misses no event");
            stage_.world.count("event");
            heard_ = event.seq;
            is_watching_ &= event.cause != "delete_zone";
        };
    }
    Watcher(const Watcher&) = delete;
    Watcher& operator=(const Watcher&) = delete;

    [[nodiscard]] bool has_heard_all() const {
        return heard_ == history_.stored() || is_zone_missing_;
    }

    void act() {
        link_.poll();
        if (link_.open_errands() > 0) {
            return;
        }
        if (!is_watching_ && stage_.world.one_in(10)) {
            send({.op = zone::Op::watch, .zone = stage_.zone, .after = heard_});
        } else if (is_watching_ && stage_.world.has_fault(1000)) {
            send({.op = zone::Op::unwatch, .zone = stage_.zone});
        }
    }

private:
    void send(const zone::Request& request) {
        is_watching_ = request.op == zone::Op::watch;
        auto errand = std::make_shared<Errand>(stage_.world, request);
        errand->then = [this](const Errand&, const zone::Reply& reply) {
            is_watching_ &= refusal_in(reply) == nullptr;
            is_zone_missing_ = is_refused(reply, zone::Error::unknown_zone);
            if (is_refused(reply, zone::Error::too_old)) {
                // It starts again, as if from a fresh list.
                heard_ = history_.stored();
            }
        };
        link_.send(std::move(errand));
    }

    Stage& stage_;
    const History& history_;
    Link link_;
    Seq heard_ = 0;
    bool is_watching_ = false;
    bool is_zone_missing_ = false;
};

}  // namespace numberhub::simulation
