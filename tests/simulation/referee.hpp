#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <set>

#include "tests/simulation/world.hpp"
#include "tests/zone/client.hpp"
#include "zone/history.hpp"

namespace numberhub::simulation {

using zone::Number;
using zone::Seq;
using zone::test::Heard;

inline constexpr Number highest_number = 40;
/// Only exact claims take the numbers up to this.
inline constexpr Number last_static = 4;
inline constexpr Milliseconds cooldown = 400ms;

/// A game server's trust in one lease, or in having none.
struct Tenure {
    std::string owner;
    std::optional<std::uint64_t> token;
    TimePoint deadline = TimePoint::max();
    /// Its owner has asked to end it.
    bool is_given_up = false;
};

/// Knows all that one zone has stored, and which game server uses which number.
class Referee {
public:
    struct Holding {
        std::string object;
        std::string owner;
    };
    using Holdings = std::map<Number, Holding>;

    explicit Referee(World& world) : world_(world) {}

    [[nodiscard]] Seq stored() const { return events_.size(); }
    [[nodiscard]] const Heard& event(Seq seq) const { return events_.at(seq - 1); }
    [[nodiscard]] const Holdings& at(Seq seq) const { return states_.at(seq); }
    [[nodiscard]] bool has_ever_stored(const std::string& object) const {
        return objects_.contains(object);
    }

    void store(const std::string& bytes) {
        struct Start final : zone::RecordVisitor {
            void row_start(const zone::RowStart& start) override { seq = start.seq; }
            Seq seq = 0;
        } start;
        zone::read_records(bytes, start);
        promise(start.seq == stored(), "seq has no gaps, and never goes back");
        zone::for_each_event({}, {.after = start.seq, .bytes = bytes},
                             [this](const zone::Event& event) { apply(Heard{event}); });
    }

    /// Whether the number was held at some seq from `first` on.
    [[nodiscard]] bool was_held(Number number, Seq first) const {
        return std::any_of(states_.begin() + static_cast<std::ptrdiff_t>(first), states_.end(),
                           [number](const Holdings& state) { return state.contains(number); });
    }

    void begin_use(Number number, const std::shared_ptr<const Tenure>& tenure, bool is_drawn) {
        Use& use = uses_.at(number);
        if (use.tenure && is_drawn) {
            promise(world_.now() - cooldown >= std::min(use.end, use.tenure->deadline),
                    "a number cools after its last use");
        } else if (use.tenure && use.tenure->owner != tenure->owner) {
            promise(world_.now() >= std::min(use.end, use.tenure->deadline),
                    "a number has one user at a time");
        }
        use = {tenure};
    }

    void end_use(Number number, const std::shared_ptr<const Tenure>& tenure) {
        if (Use& use = uses_.at(number); use.tenure == tenure) {
            use.end = std::min(use.end, world_.now());
        }
    }

    void issue(std::uint64_t value) {
        promise(issued_.insert(value).second, "no sequence value or token comes twice");
    }

private:
    struct Use {
        std::shared_ptr<const Tenure> tenure;
        TimePoint end = TimePoint::max();
    };

    void apply(Heard event) {
        Holdings state = states_.back();
        for (std::size_t index = 0; index < event.numbers.size(); ++index) {
            const Number number = event.numbers[index];
            if (event.kind == zone::EventKind::released) {
                promise(state.erase(number) == 1, "only what is held is released");
                continue;
            }
            // An owner that claims a number out of its own quarantine answers for its predecessor.
            if (Use& use = uses_.at(number);
                number <= last_static && use.tenure && use.tenure->owner == event.owner) {
                use = {};
            }
            const std::string object = event.objects.empty() ? "" : event.objects[index];
            promise(object.empty() || objects_.insert(object).second,
                    "a repeated or late register takes no second number");
            promise(state.emplace(number, Holding{object, event.owner}).second,
                    "a number has at most one holder");
        }
        states_.push_back(std::move(state));
        events_.push_back(std::move(event));
    }

    World& world_;
    std::vector<Heard> events_;
    std::vector<Holdings> states_{1};
    std::set<std::string> objects_;
    std::array<Use, highest_number + 1> uses_;
    std::set<std::uint64_t> issued_;
};

}  // namespace numberhub::simulation
