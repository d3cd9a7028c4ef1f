#include "tests/simulation/simulation.hpp"

#include <algorithm>

#include "tests/simulation/trace.hpp"

namespace numberhub::simulation {
namespace {

constexpr Milliseconds short_tick = 4ms;
constexpr Milliseconds time_of_faults = 15s;
/// Enough for a late request, the longest lease and the longest cooldown, one after the other, even
/// if crashes lose a third of the time.
constexpr Milliseconds time_to_settle = 12s;

}  // namespace

Simulation::Simulation(std::uint64_t seed, bool is_traced) : world_(seed) {
    world_.is_traced = is_traced;
    for (const std::string_view zone : zone_names) {
        casts_.emplace_back(world_, server_, zone);
    }
    for (Cast& cast : casts_) {
        for (Cast& other : casts_) {
            cast.its_operator.referees.push_back(&other.stage.referee);
        }
    }
    add_fault("crash", 1500, [this] { server_.crash(); });
    add_fault("clean stop", 2000, [this] { server_.stop(); });
    add_fault("killed actor", 1500, [this] { server_.kill_an_actor(); });
    add_fault("reload", 1500, [this] { reload(); });
    add_fault("restore", 1500, [this] { server_.back_up(); });
    add_fault("restore", 2500, [this] { restore(); });
    add_fault("wall clock", 3000, [this] {
        note(world_, "step of the wall clock");
        server_.step_wall_clock();
    });
    add_fault("stall", 4000, [this] {
        note(world_, "stall");
        world_.clock.advance(world_.up_to(2s));
    });
}

std::optional<std::string> Simulation::run() {
    for (const auto phase : {&Simulation::play, &Simulation::calm_down,
                             &Simulation::wait_under_restarts, &Simulation::check_end}) {
        if (!world_.broken_promise) {
            (this->*phase)();
        }
    }
    if (server_.node() != nullptr) {
        server_.stop();
    }
    for (const Cast& cast : casts_) {
        const bool was_whole = !world_.broken_promise;
        cast.stage.referee.judge();
        server_.history(cast.stage.zone)->check_refusals();
        if (was_whole && world_.broken_promise) {
            *world_.broken_promise += ", in " + std::string{cast.stage.zone};
        }
    }
    return world_.broken_promise;
}

void Simulation::add_fault(std::string_view name, std::uint64_t one_in,
                           std::function<void()> strike) {
    if (const unsigned taste = world_.taste_for(name); taste > 0) {
        faults_.push_back({one_in / taste, std::move(strike)});
    }
}

void Simulation::tick(Milliseconds length) {
    for (Cast& cast : casts_) {
        for (Process& process : cast.processes) {
            process.act();
        }
        if (world_.is_faulty) {
            replace_processes(cast);
        }
        std::erase_if(cast.processes, std::mem_fn(&Process::is_dead));
        cast.its_operator.act();
        cast.watcher.act();
    }
    // Stopping short of idle lets faults strike in the middle of things.
    for (int steps = 0; server_.step() && (++steps <= 3 || !world_.has_fault(30));) {
    }
    strike();
    world_.clock.advance(length);
}

bool Simulation::run_until(Milliseconds most, const std::function<bool()>& is_done) {
    for (const TimePoint end = world_.now() + most; world_.now() < end;) {
        if (is_done() || world_.broken_promise) {
            return true;
        }
        tick(short_tick);
    }
    return false;
}

/// Fills empty places, and now and then starts a successor, whose predecessor may well live on.
void Simulation::replace_processes(Cast& cast) {
    if (!world_.one_in(10)) {
        return;
    }
    const std::string_view owner = world_.one_in(4) ? "" : world_.any_of(owners);
    const auto count = std::ranges::count(cast.processes, owner, &Process::owner);
    if (count < (owner.empty() ? 2 : 1)) {
        cast.processes.emplace_back(cast.stage, owner, nullptr);
    } else if (count < 3 && world_.below(30) < world_.taste_for("successor")) {
        Process& predecessor = *std::ranges::find(cast.processes, owner, &Process::owner);
        cast.processes.emplace_back(cast.stage, owner, &predecessor);
        if (owner.empty() || world_.one_in(4)) {
            predecessor.die();
        }
    }
}

void Simulation::strike() {
    if (server_.node() == nullptr) {
        if (world_.one_in(30)) {
            server_.start();
            // The file may have been changed while the server was down.
            if (world_.has_fault(8)) {
                reload();
            }
        }
    } else if (world_.is_faulty) {
        const Fault* fault = faults_.empty() ? nullptr : &world_.any_of(faults_);
        if (fault != nullptr && world_.below(fault->one_in) < faults_.size()) {
            fault->strike();
        }
    }
}

void Simulation::reload() {
    if (!reloading_.expired()) {
        return;
    }
    note(world_, "reload");
    // The errand stands for the request, which is on its way for as long as the server keeps it.
    const auto errand = std::make_shared<Errand>(world_, zone::Request{});
    reloading_ = errand;
    zone::Catalogue catalogue;
    for (Cast& cast : casts_) {
        const Plan plan = cast.its_operator.new_layout();
        catalogue.zones.emplace(cast.stage.zone, zone::read_zone(plan.table, {}));
        for (const Ask& cooldown : plan.cooldowns) {
            errand->asks.push_back(cast.stage.referee.asked(cooldown));
        }
    }
    const auto done = [this, errand](const std::optional<std::string>& failure) {
        note(world_, failure ? "reload failed" : "reload applied");
        for (const auto& ask : errand->asks) {
            ask->is_granted = !failure;
        }
    };
    server_.node()->service.configure(std::move(catalogue), done);
}

void Simulation::restore() {
    if (const auto backups = server_.restore()) {
        for (Cast& cast : casts_) {
            cast.stage.referee.restored(backups->at(cast.stage.zone));
        }
    }
}

void Simulation::play() {
    server_.start();
    reload();
    world_.promise(run_until(1s, [this] { return world_.tally.contains("reload applied"); }),
                   "the first configuration is applied");
    world_.is_faulty = true;
    run_until(time_of_faults, [] { return false; });
    world_.is_faulty = false;
}

void Simulation::calm_down() {
    note(world_, "the faults stop");
    for (Cast& cast : casts_) {
        std::ranges::for_each(cast.processes, &Process::retire);
        cast.its_operator.retire();
    }
    const auto all = [this](auto holds) {
        return [this, holds] { return std::ranges::all_of(casts_, holds); };
    };
    const auto is_answered = [](const Cast& cast) {
        return cast.processes.empty() && cast.its_operator.is_idle();
    };
    const auto has_heard_all = [](const Cast& cast) { return cast.watcher.has_heard_all(); };
    world_.promise(run_until(8s, all(is_answered)), "every request is answered");
    world_.promise(run_until(4s, all(has_heard_all)), "a watcher misses no event");
}

/// A crash may lose the last second, so crashes come less often than clean stops. Both come more
/// often than the longer leases last.
void Simulation::wait_under_restarts() {
    const auto way = world_.below(3);
    const Milliseconds interval = std::array{time_to_settle, 500ms, 1500ms}.at(way);
    world_.count(
        std::array{"calm without restarts", "calm with clean restarts", "calm with crashes"}.at(
            way));
    for (Milliseconds waited{0}; waited < time_to_settle; waited += interval) {
        if (server_.node() != nullptr) {
            way == 2 ? server_.crash() : server_.stop();
        }
        server_.start();
        for (const TimePoint end = world_.now() + interval; world_.now() < end;) {
            tick(20ms);
        }
    }
}

void Simulation::check_end() {
    for (Cast& cast : casts_) {
        cast.its_operator.take_all_that_is_free();
        world_.promise(run_until(1s, [&cast] { return cast.its_operator.is_idle(); }),
                       "every request is answered");
    }
}

}  // namespace numberhub::simulation
