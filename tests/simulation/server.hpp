#pragma once

#include <array>
#include <memory>

#include "tests/simulation/disk.hpp"
#include "tests/simulation/history.hpp"
#include "tests/simulation/referee.hpp"
#include "tests/zone/node.hpp"

namespace numberhub::simulation {

inline constexpr std::array<std::string_view, 2> zone_names{"north", "south"};

/// The real zones and actors on the simulated disk, through all their runs and restores.
class Server {
public:
    using Backups = std::map<std::string_view, BackedUpZone>;

    explicit Server(World& world);
    Server(const Server&) = delete;
    Server& operator=(const Server&) = delete;
    ~Server();

    /// Null while the server is down.
    [[nodiscard]] zone::test::Node* node() const { return node_.get(); }
    /// Changes when the server stops, which breaks every connection.
    [[nodiscard]] unsigned run() const { return run_; }
    /// Stands for the identity that `hello` gives.
    [[nodiscard]] unsigned store() const { return store_; }
    /// Of every byte that was stored.
    [[nodiscard]] std::size_t digest() const { return digest_; }
    /// Null for a request to all zones.
    [[nodiscard]] History* history(std::string_view zone);

    /// Gives one thread, or the network and the disk, a turn. Returns false if all are idle.
    bool step();

    void start();
    void stop();
    void crash();
    void kill_an_actor();
    void step_wall_clock() { wall_offset_ += world_.up_to(2h) - 1h; }

    void back_up();
    /// Crashes the server, and puts the latest backup in place of its store. Returns nothing, and
    /// does nothing, if there is no backup that can be restored at this time.
    std::optional<Backups> restore();

private:
    struct Backup {
        Rows rows;
        TimePoint taken;
        std::map<std::string_view, Seq> seqs;
        std::optional<Milliseconds> last_restored;
    };

    [[nodiscard]] Milliseconds wall() const;
    [[nodiscard]] zone::Options options();
    [[nodiscard]] Backups open(const Backup& backup);
    void end_run();

    World& world_;
    std::map<std::string_view, History> histories_;
    std::size_t digest_ = 0;
    Disk disk_;
    std::unique_ptr<zone::test::Node> node_;
    unsigned run_ = 0;
    unsigned store_ = 0;
    Milliseconds wall_offset_ = std::chrono::years{50};
    std::optional<Backup> backup_;
};

}  // namespace numberhub::simulation
