#pragma once

#include <list>

#include "tests/simulation/operator.hpp"
#include "tests/simulation/watcher.hpp"

namespace numberhub::simulation {

/// One run: a time of faults, and then a calm in which all that the dead held must come back.
class Simulation {
public:
    explicit Simulation(std::uint64_t seed, bool is_traced = false);

    /// Returns the first promise that was broken.
    [[nodiscard]] std::optional<std::string> run();

    [[nodiscard]] const Tally& tally() const { return world_.tally; }
    [[nodiscard]] std::size_t digest() const { return server_.digest(); }

private:
    /// A zone, and all who use it.
    struct Cast {
        Cast(World& world, Server& server, std::string_view zone) : stage{world, server, zone} {}

        Stage stage;
        std::list<Process> processes;
        Operator its_operator{stage, processes};
        Watcher watcher{stage};
    };
    struct Fault {
        std::uint64_t one_in;
        std::function<void()> strike;
    };

    void add_fault(std::string_view name, std::uint64_t one_in, std::function<void()> strike);
    void tick(Milliseconds length);
    /// Returns false if `is_done` is still false after `most`.
    bool run_until(Milliseconds most, const std::function<bool()>& is_done);
    void replace_processes(Cast& cast);
    void strike();
    void reload();
    void restore();

    void play();
    void calm_down();
    void wait_under_restarts();
    void check_end();

    World world_;
    Server server_{world_};
    std::list<Cast> casts_;
    std::vector<Fault> faults_;
    /// The server applies one file at a time.
    std::weak_ptr<Errand> reloading_;
};

}  // namespace numberhub::simulation
