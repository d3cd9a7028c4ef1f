#include "tests/simulation/operator.hpp"

#include <algorithm>

namespace numberhub::simulation {
namespace {

using zone::Error;
using zone::Op;

constexpr std::string_view all_come_back = "all that dead owners held becomes free";

}  // namespace

Operator::Operator(Stage& stage, const std::list<Process>& processes)
    : stage_(stage),
      world_(stage.world),
      processes_(processes),
      link_(world_, stage.server, "operator", Link::Kind::session),
      planner_(world_),
      habits_(world_, {{"force", 10, &Operator::force_release},
                       {"force sweep", 2, &Operator::force_sweep},
                       {"sweep all zones", 1, &Operator::sweep_all_zones},
                       {"operator's tidy", 15, &Operator::tidy, true},
                       {"change pools", 4, &Operator::set_pool},
                       {"change pools", 1, &Operator::remove_pool},
                       {"suspend", 2, &Operator::suspend},
                       {"delete zone", 1, &Operator::delete_zone},
                       {"operator's look", 10, &Operator::look, true}}) {
    link_.on_new_store = [this] {
        is_recovering_ = true;
        suspended_ = {};
    };
}

void Operator::act() {
    link_.poll();
    if (!is_idle() || is_retired_ || !world_.one_in(30)) {
        return;
    }
    if (is_zone_missing_ && world_.one_in(2)) {
        create_zone();
    } else if (is_recovering_ && !world_.one_in(3)) {
        resume_all();
    } else if (!suspended_.empty() && world_.one_in(3)) {
        auto resume = errand(Op::resume);
        resume->request.pool = std::exchange(suspended_, {});
        send(std::move(resume));
    } else {
        habits_.follow_one(*this);
    }
}

void Operator::take_all_that_is_free() {
    // A zone that is made only now shows whether its leftovers ran out while it was deleted.
    create_zone();
    send(errand(Op::resume), [this](const Errand&, const zone::Reply& reply) {
        world_.promise(refusal_in(reply) == nullptr, "the wait after a restore ends");
    });
    send(errand(Op::zone), [this](const Errand&, const zone::Reply& reply) {
        check_status(std::get<zone::ZoneStatus>(reply.outcome));
    });
    send(errand(Op::list), [this](const Errand&, const zone::Reply& reply) {
        take_all_but(std::get<zone::Page>(reply.outcome));
    });
}

std::shared_ptr<Errand> Operator::errand(Op op) const {
    return std::make_shared<Errand>(world_, zone::Request{.op = op, .zone = stage_.zone});
}

void Operator::send(std::shared_ptr<Errand> errand, Errand::Then then) {
    errand->then = [this, handle = std::move(then)](const Errand& sent, const zone::Reply& reply) {
        is_zone_missing_ = is_refused(reply, Error::unknown_zone);
        if (handle && !is_zone_missing_) {
            handle(sent, reply);
        }
    };
    link_.send(std::move(errand));
}

void Operator::send(std::shared_ptr<Errand> errand, Plan plan) {
    errand->settings = std::move(plan.table);
    errand->request.settings = &errand->settings;
    for (const Ask& cooldown : plan.cooldowns) {
        errand->asks.push_back(stage_.referee.asked(cooldown));
    }
    send(std::move(errand));
}

void Operator::create_zone() {
    send(errand(Op::create_zone), planner_.whole_zone());
}

void Operator::resume_all() {
    send(errand(Op::resume), [this](const Errand&, const zone::Reply& reply) {
        is_recovering_ = refusal_in(reply) != nullptr;
        world_.count(is_recovering_ ? "a resume had to wait after a restore"
                                    : "all pools were resumed after a restore");
    });
}

void Operator::check_status(const zone::ZoneStatus& status) {
    std::uint64_t free_or_registered = 0;
    for (const zone::PoolStatus& pool : status.pools) {
        free_or_registered += pool.free + pool.registered;
    }
    world_.promise(status.leases.empty() && free_or_registered == highest_number, all_come_back);
}

void Operator::take_all_but(const zone::Page& held) {
    auto taking = errand(Op::register_objects);
    for (Number number = 1; number <= highest_number; ++number) {
        const auto entry = std::ranges::find(held.entries, number, &zone::Entry::number);
        if (entry == held.entries.end()) {
            taking->items.push_back(
                {.object = world_.keep("last-" + std::to_string(number)), .number = number});
        } else {
            world_.promise(entry->owner.empty(), all_come_back);
        }
    }
    taking->request.objects = taking->items;
    taking->request.reclaim = true;
    send(std::move(taking), [this](const Errand& sent, const zone::Reply& reply) {
        const auto* taken = std::get_if<zone::Numbers>(&reply.outcome);
        world_.promise(taken != nullptr, all_come_back);
        if (taken == nullptr) {
            return;
        }
        // If the zone has lost a number that is still trusted, the referee sees it taken here.
        const Tenure& tenure = stage_.referee.told_lease({}, false);
        for (const Number number : taken->numbers) {
            stage_.referee.told_number({.number = number,
                                        .object = "last",
                                        .tenure = &tenure,
                                        .is_drawn = true,
                                        .seq = *reply.seq,
                                        .asked = sent.first_sent});
        }
    });
}

void Operator::force_release() {
    const auto number = static_cast<Number>(1 + world_.below(highest_number));
    auto releasing = errand(Op::unregister);
    releasing->request.number = number;
    releasing->request.force = true;
    releasing->asks.push_back(stage_.referee.asked({.kind = Ask::Kind::release, .first = number}));
    send(std::move(releasing));
}

void Operator::force_sweep() {
    auto sweeping = errand(Op::sweep);
    sweeping->request.force = true;
    if (world_.one_in(2)) {
        sweeping->request.owner = world_.any_of(owners);
    } else if (world_.one_in(4)) {
        sweeping->request.older_than_ms = world_.below(1000);
        sweeping->request.dry_run = true;
    } else {
        const PoolPlace& pool = world_.any_of(fixed_pools);
        sweeping->request.pool = pool.name;
        sweeping->asks.push_back(stage_.referee.asked(
            {.kind = Ask::Kind::release, .first = pool.first, .last = pool.last}));
    }
    send(std::move(sweeping));
}

void Operator::sweep_all_zones() {
    auto sweeping = errand(Op::sweep);
    sweeping->request.zone = zone::all_zones;
    sweeping->request.tag = world_.any_of(tags);
    sweeping->request.force = world_.one_in(2);
    for (Referee* referee : referees) {
        sweeping->asks.push_back(referee->asked({.kind = Ask::Kind::release,
                                                 .first = 1,
                                                 .last = highest_number,
                                                 .prefix = sweeping->request.tag}));
    }
    send(std::move(sweeping),
         [this](const Errand&, const zone::Reply&) { world_.count("sweep of all zones"); });
}

/// The documented way to free what has leaked. It is guarded, so it asks for no excuse.
void Operator::tidy() {
    send(errand(Op::list), [this](const Errand&, const zone::Reply& reply) {
        auto sweeping = errand(Op::sweep);
        for (const zone::Entry& entry : std::get<zone::Page>(reply.outcome).entries) {
            const auto has_it = [&](const Process& one) { return one.has_object(entry.object); };
            if (entry.owner.empty() && std::ranges::any_of(processes_, has_it)) {
                sweeping->items.push_back({.object = world_.keep(entry.object)});
            }
        }
        sweeping->request.older_than_ms = 0;
        sweeping->request.keep = sweeping->items;
        sweeping->request.if_seq = reply.seq;
        send(std::move(sweeping));
    });
}

void Operator::set_pool() {
    const PoolPlace& pool = world_.one_in(2) ? extra : world_.any_of(fixed_pools);
    auto setting = errand(Op::set_pool);
    setting->request.pool = pool.name;
    send(std::move(setting), planner_.pool(pool));
}

void Operator::remove_pool() {
    auto removing = errand(Op::remove_pool);
    removing->request.pool = extra.name;
    removing->asks.push_back(stage_.referee.asked(planner_.zone_cooldown(extra.first, extra.last)));
    send(std::move(removing));
}

void Operator::suspend() {
    // To resume one pool after a restore would be to say that its numbers are safe.
    if (suspended_.empty() && !is_recovering_) {
        auto suspending = errand(Op::suspend);
        suspending->request.pool = suspended_ = world_.any_of(draw_pools);
        send(std::move(suspending));
    }
}

void Operator::delete_zone() {
    auto deleting = errand(Op::delete_zone);
    deleting->request.force = !world_.one_in(4);
    deleting->asks.push_back(stage_.referee.asked({.kind = Ask::Kind::delete_zone}));
    send(std::move(deleting), [this](const Errand&, const zone::Reply& reply) {
        is_zone_missing_ = refusal_in(reply) == nullptr;
    });
}

void Operator::look() {
    auto looking = errand(world_.any_of(std::array{Op::zone, Op::zones, Op::find}));
    if (looking->request.op != Op::zone) {
        looking->request.zone = {};
    }
    if (looking->request.op == Op::find) {
        looking->request.object = "red-1";
    }
    send(std::move(looking));
}

}  // namespace numberhub::simulation
