#include "storage/postgres_journal.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <list>
#include <random>

#include "storage/membership.hpp"
#include "storage/new_store.hpp"
#include "storage/postgres_rows.hpp"
#include "storage/postgres_schema.hpp"

namespace numberhub::storage {
namespace {

using namespace std::chrono_literals;
using postgres::Connection;
using postgres::Row;

constexpr auto patience = 10s;
constexpr int claim_attempts = 5;

/// The server cuts a connection's name at 63 bytes, so what is unique comes first.
std::string fresh_label(const std::string& node) {
    std::random_device device;
    return fmt::format("numberhub {:08x}{:08x} {:.30}", device(), device(), node);
}

struct Standing {
    Session owner{};
    std::int64_t epoch = 0;
    bool is_live = false;
};

Standing standing_of(Connection& connection, const std::string& zone) {
    Standing standing;
    connection.run(
        "SELECT owner, epoch, is_live::int::bigint, fault FROM numberhub.zones WHERE name = "
        "$1::text",
        {zone}, [&](const Row& row) {
            if (!row.text(3).empty()) {
                throw DamageError(fmt::format(
                    "zone {} is stopped: {}. The database has lost commits, so take a backup and "
                    "restore it into an empty database",
                    zone, row.text(3)));
            }
            standing = {Session{row.integer(0)}, row.integer(1), row.integer(2) != 0};
        });
    return standing;
}

class PostgresJournal final : public SharedJournal {
public:
    PostgresJournal(const ClusterSettings& settings, const std::string& label, std::string identity)
        : identity_(std::move(identity)),
          for_work_{settings.url, label, patience, [this] { return holds(session()); }},
          membership_(settings, label,
                      [this](Connection& connection) { check_store(connection); }) {}

    std::string identity() override { return identity_; }

    std::vector<std::string> zones() override {
        std::vector<std::string> names;
        const Borrowed connection{*this};
        connection->run("SELECT name FROM numberhub.zones WHERE last_row > 0 ORDER BY name", {},
                        [&](const Row& row) { names.emplace_back(row.text(0)); });
        std::erase_if(names, [](const std::string& name) { return !is_zone(name); });
        return names;
    }

    void replay(std::string_view zone,
                const std::function<void(std::string_view)>& visit) override {
        postgres::Rows::replay(*Borrowed{*this}, zone, visit);
    }

    void commit(std::span<const Append> rows) override {
        if (!rows.empty()) {
            rows_.append(*Borrowed{*this}, rows);
        }
    }

    Claim claim(const std::string& zone, bool may_create, const HomeAmong& home_among) override {
        const Borrowed connection{*this};
        const Session me = session();
        for (int attempt = 0; attempt < claim_attempts; ++attempt) {
            // The zone is read first, so that an owner who is not among the nodes has really gone.
            const Standing standing = standing_of(*connection, zone);
            const auto nodes = read_nodes(*connection);
            const auto owner = std::find_if(nodes.begin(), nodes.end(), [&](const Node& node) {
                return node.session == standing.owner;
            });
            const Node* other = owner != nodes.end() && owner->session != me ? &*owner
                                : standing.is_live                           ? home_among(nodes)
                                                                             : nullptr;
            const bool is_wanted = standing.is_live || may_create;
            if (is_wanted && (other == nullptr || other->session == me)) {
                if (rows_.take(*connection, zone, standing.epoch, me)) {
                    return {me};
                }
                continue;
            }
            if (standing.owner == me) {
                rows_.release(*connection, zone, me);
            }
            return {Session::none, is_wanted ? std::optional{*other} : std::nullopt};
        }
        throw StorageError(fmt::format("zone {} could not be taken", zone));
    }

    Census census() override {
        const Borrowed connection{*this};
        auto zones = read_zones(*connection, false);
        return {read_nodes(*connection), std::move(zones)};
    }

    void send(Session to, std::string_view mail) override {
        const Borrowed connection{*this};
        connection->run(R"(
            INSERT INTO numberhub.mail SELECT session, $2::bytea FROM numberhub.nodes
            WHERE session = $1::bigint RETURNING pg_notify('numberhub', ''))",
                        {postgres::value_of(to), mail});
    }

    void listen(Listener listener) override { membership_.listen(std::move(listener)); }
    [[nodiscard]] Session session() const override { return membership_.session(); }
    [[nodiscard]] bool holds(Session session) const override { return membership_.holds(session); }
    void want_zones(std::string address) override { membership_.want_zones(std::move(address)); }
    void stop_wanting_zones() override { membership_.stop_wanting_zones(); }
    void leave() override { membership_.leave(); }

private:
    /// While this node was away, the database may have been replaced, or have lost commits.
    void check_store(Connection& connection) {
        if (read_identity(connection) != identity_) {
            // The next heartbeat must check again.
            connection.close();
            throw StorageError(
                "the database holds another store than when this node started. Restart the node");
        }
        rows_.stop_shortened_zones(connection);
    }

    /// A connection for one call. There are only as many as calls have run at once.
    class Borrowed {
    public:
        explicit Borrowed(PostgresJournal& journal) : journal_(journal) {
            if (!journal.holds(journal.session())) {
                throw StorageError("this node is out of touch with the database");
            }
            const std::scoped_lock lock{journal.mutex_};
            if (journal.idle_.empty()) {
                journal.idle_.emplace_back(journal.for_work_);
            }
            held_.splice(held_.begin(), journal.idle_, journal.idle_.begin());
        }
        Borrowed(const Borrowed&) = delete;
        Borrowed& operator=(const Borrowed&) = delete;

        ~Borrowed() {
            const std::scoped_lock lock{journal_.mutex_};
            // What has cut one connection has probably cut the others.
            if (!held_.front().is_open()) {
                journal_.idle_.clear();
            }
            journal_.idle_.splice(journal_.idle_.begin(), held_);
        }

        Connection& operator*() const { return held_.front(); }
        Connection* operator->() const { return &held_.front(); }

    private:
        PostgresJournal& journal_;
        mutable std::list<Connection> held_;
    };

    std::string identity_;
    Connection::Settings for_work_;
    std::mutex mutex_;
    std::list<Connection> idle_;
    postgres::Rows rows_;
    postgres::Membership membership_;
};

/// Claims each zone as its first row comes.
class RestoredJournal final : public Journal {
public:
    explicit RestoredJournal(SharedJournal& journal) : journal_(journal) {}

    std::vector<std::string> zones() override { return journal_.zones(); }

    void replay(std::string_view zone,
                const std::function<void(std::string_view)>& visit) override {
        journal_.replay(zone, visit);
    }

    void commit(std::span<const Append> rows) override {
        for (const Append& row : rows) {
            if (claimed_.insert(row.zone).second) {
                journal_.claim_here(row.zone);
            }
        }
        journal_.commit(rows);
    }

private:
    SharedJournal& journal_;
    std::set<std::string> claimed_;
};

}  // namespace

void restore_postgres_journal(const std::string& url, const std::function<void(Journal&)>& fill) {
    Connection connection{{url, fresh_label("restore"), patience}};
    // Before the schema is set up, which would upgrade a database that was named by mistake.
    if (is_in_use(connection)) {
        throw StorageError("the database has zones or nodes already. Restore into an empty one");
    }
    const auto journal = open_postgres_journal({url, "restore"});
    set_is_being_restored(connection, true);
    RestoredJournal restored{*journal};
    fill(restored);
    set_is_being_restored(connection, false);
}

std::unique_ptr<SharedJournal> open_postgres_journal(const ClusterSettings& settings,
                                                     IfEmpty if_empty) {
    const auto label = fresh_label(settings.node);
    Connection connection{{settings.url, label, patience}};
    if (if_empty == IfEmpty::refuse && !has_schema(connection)) {
        throw_empty_store("the database", "--postgres URL");
    }
    set_up_schema(connection);
    return std::make_unique<PostgresJournal>(settings, label, read_identity(connection));
}

std::string create_postgres_journal(const std::string& url) {
    Connection connection{{url, fresh_label("init"), patience}};
    if (has_schema(connection)) {
        throw StorageError("the database holds a store already");
    }
    set_up_schema(connection);
    return read_identity(connection);
}

}  // namespace numberhub::storage
