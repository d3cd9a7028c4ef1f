// What holds for both back ends, and what only a shared journal promises.

#include <cstdlib>
#include <future>
#include <utility>

#include "storage/membership.hpp"
#include "storage/postgres_connection.hpp"
#include "storage/postgres_journal.hpp"
#include "storage/postgres_schema.hpp"
#include "tests/storage/fixture.hpp"

namespace numberhub::storage::test {
namespace {

struct Sqlite {
    [[nodiscard]] std::unique_ptr<Journal> open() const { return open_journal(folder.path); }

    TemporaryFolder folder;
};

Claim claim(SharedJournal& journal, const std::string& zone) {
    return journal.claim(zone, true, [](auto /*nodes*/) { return nullptr; });
}

struct Postgres {
    Postgres() {
        // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing sets variables.
        const char* variable = std::getenv("TESTED_POSTGRES");
        REQUIRE_MESSAGE(variable != nullptr, "run this through tests/end_to_end/postgres.py");
        url = variable;
        run("SET client_min_messages = error; DROP SCHEMA IF EXISTS numberhub CASCADE");
    }

    [[nodiscard]] std::unique_ptr<SharedJournal> open() const {
        auto journal = open_postgres_journal({url, "one", "here:1", std::chrono::minutes{1}});
        for (const char* zone : {"z", "zone-0", "zone-1", "zone-2", "long", "other"}) {
            claim(*journal, zone);
        }
        return journal;
    }

    void run(const char* script) const { connect().run_script(script); }
    [[nodiscard]] postgres::Connection connect() const {
        return postgres::Connection{{url, "test", std::chrono::minutes{1}}};
    }

    std::string url;
};

TEST_CASE_TEMPLATE("empty, binary and large rows come back as they were", Store, Sqlite, Postgres) {
    const Store store;
    // NOLINTNEXTLINE(bugprone-string-constructor): it is meant to be that large.
    const Rows rows{"", std::string("\0\xff\0", 3), std::string(20'000'000, 'x'), "12"};
    for (const auto& row : rows) {
        commit(*store.open(), {{"z", row}});
    }
    CHECK((replay(*store.open(), "z") == rows));
}

TEST_CASE_TEMPLATE("replay starts at the last whole snapshot and passes over unfinished ones",
                   Store, Sqlite, Postgres) {
    const Store store;
    const auto after_restart = [&](const std::vector<Append>& rows) {
        commit(*store.open(), rows);
        return replay(*store.open(), "z");
    };
    CHECK(after_restart({{"z", "a"}, {"z", "b", true}}) == Rows{"a", "b"});
    CHECK(after_restart({{"z", "c", true}, {"z", "d"}}) == Rows{"a", "b", "c", "d"});
    CHECK(after_restart({{"z", "e", false, true}}) == Rows{"c", "d", "e"});
    CHECK(after_restart({{"z", "f", true}}) == Rows{"c", "d", "e", "f"});
    CHECK(after_restart({whole_snapshot("z", "g"), {"z", "h"}}) == Rows{"g", "h"});
}

TEST_CASE_TEMPLATE("random commits and restarts replay as a simple model does", Store, Sqlite,
                   Postgres) {
    for (unsigned seed = 0; seed < 4; ++seed) {
        const Store store;
        History history(seed, 100'000);
        for (int restart = 0; restart < 5; ++restart) {
            const auto journal = store.open();
            REQUIRE((contents(*journal) == history.expected));
            history.write(*journal, 200);
            REQUIRE((contents(*journal) == history.expected));
        }
    }
}

TEST_CASE_TEMPLATE("other zones commit in the middle of a replay", Store, Sqlite, Postgres) {
    const Store store;
    const auto journal = store.open();
    commit(*journal, std::vector<Append>(1000, {"long", "row"}));
    int visited = 0;
    journal->replay("long", [&](std::string_view) {
        if (++visited % 100 == 0) {
            std::async(std::launch::async, [&] {
                commit(*journal, {whole_snapshot("other", std::to_string(visited))});
            }).get();
        }
    });
    CHECK(visited == 1000);
    CHECK(replay(*journal, "other") == Rows{"1000"});
}

TEST_CASE("a zone that has lost its epoch fails alone") {
    const Postgres store;
    const auto journal = store.open();
    store.run("UPDATE numberhub.zones SET epoch = epoch + 1 WHERE name = 'z'");
    CHECK_THROWS_AS(commit(*journal, {{"z", "late"}, {"other", "fine"}}), FencedError);
    CHECK((contents(*journal) == Contents{{"other", {"fine"}}}));
    claim(*journal, "z");
    commit(*journal, {{"z", "again"}});
    CHECK(replay(*journal, "z") == Rows{"again"});
}

TEST_CASE("a zone cannot be claimed or written while another node has it") {
    const Postgres store;
    auto first = store.open();
    commit(*first, {{"z", "first"}});
    const auto second =
        open_postgres_journal({store.url, "two", "there:2", std::chrono::minutes{1}});
    CHECK(claim(*second, "z").node.value_or(Node{}).address == "here:1");
    CHECK_THROWS_AS(commit(*second, {{"z", "second"}}), FencedError);
    first.reset();
    CHECK(claim(*second, "z").session == second->session());
    CHECK(replay(*second, "z") == Rows{"first"});
}

TEST_CASE("a row that is altered or missing in the database is damage") {
    for (const char* harm :
         {"UPDATE numberhub.journal SET bytes = 'x' WHERE place = 2",
          "DELETE FROM numberhub.journal WHERE place = 1",
          "DELETE FROM numberhub.journal WHERE place = 3", "DELETE FROM numberhub.journal"}) {
        const Postgres store;
        const auto journal = store.open();
        commit(*journal, {{"z", "a"}, {"z", "b"}, {"z", "c"}});
        store.run(harm);
        CHECK_THROWS_AS(replay(*journal, "z"), DamageError);
    }
}

TEST_CASE("rows that a snapshot replaces leave the database") {
    const Postgres store;
    const auto journal = store.open();
    commit(*journal, std::vector<Append>(500, {"z", "old"}));
    for (int round = 0; round < 10; ++round) {
        commit(*journal, {whole_snapshot("z", "new")});
    }
    CHECK(store.connect().run("SELECT 1 FROM numberhub.journal") == 1);
}

TEST_CASE("a node sets up the connection that replaces one lost between two statements") {
    const Postgres store;
    auto other = store.connect();
    postgres::set_up_schema(other);
    std::promise<void> replaced;
    int connections = 0;
    bool is_cut = false;
    postgres::Membership membership({store.url, "one", "here:1", std::chrono::minutes{1}}, "cut",
                                    [&](postgres::Connection& /*connection*/) {
                                        if (++connections == 2) {
                                            replaced.set_value();
                                        }
                                    });
    // The node's own thread waits here, so it is not watching its socket.
    const auto cut_once = [&](const Census& /*census*/) {
        if (!std::exchange(is_cut, true)) {
            other.run(R"(
                SELECT pg_terminate_backend(pid, 30000) FROM pg_stat_activity
                WHERE application_name = 'cut')");
        }
    };
    auto second_connection = replaced.get_future();
    membership.listen({.on_roll_call = cut_once});
    CHECK(second_connection.wait_for(std::chrono::minutes{1}) == std::future_status::ready);
}

TEST_CASE("a malformed URL is refused without showing its password") {
    for (const char* url : {"postgresql://user:hunter%two@127.0.0.1:1/database",
                            "postgresql://user:hunter@[::1:1/database"}) {
        std::string message;
        try {
            (void)open_postgres_journal({url, "one"});
        } catch (const StorageError& error) {
            message = error.what();
        }
        CHECK(message.find("the URL is malformed") != std::string::npos);
        CHECK(message.find("hunter") == std::string::npos);
    }
}

}  // namespace
}  // namespace numberhub::storage::test
