#include "actors/router.hpp"

#include <stdexcept>

#include "actors/resizer.hpp"
#include "tests/actors/world.hpp"

namespace actors::test {
namespace {

struct Routers : World {
    using World::World;

    /// Its first children are $1, $2 and so on.
    Router<Note> pool(RouterConfig config, PoolOptions options = {}, std::string_view name = "r") {
        auto router =
            spawn_pool(system.user(), name, std::move(config), factory(), std::move(options));
        run();
        return router;
    }

    Router<Note> group(RouterConfig config) {
        return spawn_group<Note>(system.user(), "r", std::move(config));
    }

    /// Their paths.
    Texts routees(const detail::RouterBase& router) {
        std::optional<Answer<std::vector<Routee>>> answer;
        router.manage(GetRoutees{Reply(into(answer))});
        clock.run_until_idle();
        Texts paths;
        for (const Routee& routee : answer.value().value.value()) {
            const auto* actor = std::get_if<ActorRef>(&routee);
            paths.push_back(actor != nullptr ? actor->path() : std::get<std::string>(routee));
        }
        return paths;
    }

    /// Sends each character as a message, and lets it be handled before the next.
    std::string send(const Router<Note>& router, std::string_view subjects) {
        for (const char subject : subjects) {
            router.tell({std::string(1, subject)});
            clock.run_until_idle();
        }
        return run();
    }
};

/// Sends a message to the routees whose indexes are the digits of its subject.
class ByDigits final : public RoutingLogic {
    std::optional<std::size_t> pick(const Candidates&, const Routed&) override { return 0; }

    std::vector<std::size_t> select(const Candidates& /*all*/, const Routed& routed) override {
        std::vector<std::size_t> indexes;
        for (const char digit : routed.as<Note>()->subject) {
            if (digit != '-') {
                indexes.push_back(static_cast<std::size_t>(digit - '0'));
            }
        }
        return indexes;
    }
};

struct Request {
    std::uint64_t hash_key = 0;
    Reply<int> reply;
};

/// Keeps each request, under its own name.
class Keeper final : public Actor<Request> {
public:
    using Kept = std::vector<std::pair<std::string, Request>>;
    explicit Keeper(Kept& kept) : kept_(kept) {}

private:
    void receive(Request& request) override {
        kept_.emplace_back(self().name(), std::move(request));
    }

    Kept& kept_;
};

struct Keepers : Routers {
    Router<Request> keepers(RouterConfig config) {
        return spawn_pool(system.user(), {}, std::move(config),
                          [this] { return std::make_unique<Keeper>(kept); });
    }

    void ask_through(const Router<Request>& router) {
        router.ask<int>(
            here, [](Reply<int> reply) { return Request{0, std::move(reply)}; }, into(answer));
        run();
    }

    std::optional<Answer<int>> answer;
    Keeper::Kept kept;
};

}  // namespace

TEST_CASE_FIXTURE(Routers, "a pool routes on the sender's thread, to one child by default") {
    const auto router =
        spawn_pool(system.user(), "r", {.logic = "round-robin", .size = 2}, factory());
    CHECK(router.tell({"a"}) == Delivery::accepted);
    CHECK(system.find("/user/r/$1").mailbox_depth() == 1);
    run();
    CHECK(send(router, "bcd") == "$2:b $1:c $2:d");
    CHECK(router.actor().info().handled == 0);
    CHECK(routees(pool({.logic = "random"}, {}, "single")).size() == 1);
}

TEST_CASE_FIXTURE(Routers, "broadcast reaches every routee, as a logic or as an envelope") {
    CHECK(send(pool({.logic = "broadcast", .size = 2}), "a") == "$1:a $2:a");
    pool({.logic = "consistent-hash", .size = 2}, {}, "other").tell(Broadcast<Note>{{"b"}});
    CHECK(run() == "$3:b $4:b");
}

TEST_CASE_FIXTURE(Routers, "a full routee is reported: to the sender, or else as a dead letter") {
    const auto router = pool({.logic = "round-robin", .size = 2}, {{.mailbox_capacity = 1}});
    system.tell("/user/r/$1", Note{"filler"});
    CHECK(router.tell({"a"}) == Delivery::full);
    CHECK(router.tell(Broadcast<Note>{{"b"}}) == Delivery::accepted);
    CHECK(dead_letters() == Texts{"b /user/r/$1 mailbox full"});
}

TEST_CASE_FIXTURE(Routers, "smallest-mailbox sends to the routee with least mail") {
    const auto router = pool({.logic = "smallest-mailbox", .size = 3});
    system.find("/user/r/$1").deactivate();
    CHECK(send(router, "abc") == "$2:b $2:c");
}

TEST_CASE_FIXTURE(Routers, "a group looks its paths up at each send, and does not watch them") {
    const auto router = group({.logic = "round-robin", .paths = {"/user/a", "/user/b", "/user"}});
    const auto a = probe("a");
    CHECK(send(router, "123") == "a:1");
    a.stop();
    run();
    probe("a");
    probe("b");
    CHECK(send(router, "45") == "a:4 b:5");
    router.actor().stop();
    CHECK(router.tell({"6"}) == Delivery::stopped);
    CHECK(dead_letters() ==
          Texts{"2 /user/b no such actor", "3 /user it takes another type", "6 /user/r stopped"});
}

TEST_CASE_FIXTURE(Routers,
                  "routees are added with duplicates, and removed by request or by death") {
    const auto a = probe("a");
    const auto b = probe("b");
    const auto router = group({.logic = "round-robin"});
    for (const Routee& routee : {Routee(a), Routee(b), Routee(a), Routee("/c"), Routee()}) {
        router.manage(AddRoutee{routee});
    }
    CHECK(router.tell({"overtakes"}) == Delivery::stopped);
    CHECK(routees(router) == Texts{"/user/a", "/user/b", "/user/a", "/c"});
    router.manage(RemoveRoutee{a});
    router.manage(RemoveRoutee{"/c"});
    CHECK(routees(router) == Texts{"/user/b"});
    b.stop();
    CHECK(run() == "b:stop");
    router.manage(AdjustPoolSize{1});
    CHECK(routees(router).empty());
    CHECK(dead_letters() == Texts{"overtakes /user/r no routee"});
}

TEST_CASE_FIXTURE(Routers, "a pool grows, spreading over its threads, and shrinks without loss") {
    const auto router = pool({.logic = "round-robin"}, {.dispatchers = {&here, &there}});
    router.manage(AdjustPoolSize{2});
    CHECK(routees(router) == Texts{"/user/r/$1", "/user/r/$2", "/user/r/$3"});
    const auto second = system.find("/user/r/$2").as<Note>();
    CHECK(&second.dispatcher() == &there);
    run();
    second.tell_after(1h, {"late"});
    router.manage(AdjustPoolSize{-2});
    CHECK(routees(router) == Texts{"/user/r/$1"});
    clock.run_for(1h);
    CHECK(run() == "$3:stop $2:late $2:stop");
    router.manage(AdjustPoolSize{-5});
    CHECK(run() == "$1:stop");
    CHECK(routees(router).empty());
    CHECK(dead_letters().empty());
}

TEST_CASE_FIXTURE(Routers, "a pool that is emptied stops after its last mail, unless it resizes") {
    const auto removed = pool({.logic = "random"});
    const auto last = system.find("/user/r/$1").as<Note>();
    last.tell_after(1s, {"late"});
    removed.manage(RemoveRoutee{last});
    clock.run_for(1s);
    CHECK(run() == "$1:late $1:stop");
    CHECK(removed.actor().is_stopped());

    const auto fixed = pool({.logic = "random"});
    const auto elastic =
        pool({.logic = "random", .resizer = std::make_shared<PressureResizer>()}, {}, "elastic");
    system.find("/user/r/$2").stop();
    system.find("/user/elastic/$3").stop();
    run();
    CHECK(fixed.actor().is_stopped());
    CHECK(routees(elastic).empty());
}

TEST_CASE_FIXTURE(Routers, "a pool supervises its children, and keeps them through its restart") {
    const RouterConfig two{.logic = "round-robin", .size = 2};
    pool(two).tell({"boom"});
    run();
    CHECK(system.restart_total() == 1);

    const auto router = pool(two, {.supervision = Supervision::always(Directive::escalate)}, "e");
    router.tell({"boom"});
    run();
    CHECK(system.restart_total() == 4);
    CHECK(send(router, "ab") == "$4:a $3:b");
}

TEST_CASE_FIXTURE(Routers, "poison and kill hit the router itself") {
    for (const auto end : {&ActorRef::poison, &ActorRef::kill}) {
        const auto router = pool({.logic = "round-robin", .size = 2});
        (router.actor().*end)();
        run();
        CHECK(system.snapshot().size() == 3);
    }
}

TEST_CASE_FIXTURE(Routers, "a resizer runs at the start and per so many messages, one at a time") {
    const auto resizer = std::make_shared<PressureResizer>(ResizerSettings{.lower_bound = 2});
    const auto router =
        pool({.logic = "round-robin", .size = 7, .resizer = resizer}, {.dispatchers = {&there}});
    CHECK(routees(router).size() == 2);
    const auto flood = [&](int messages) {
        for (; messages > 0; --messages) {
            router.tell({"work"});
        }
        here.run_until_idle();
        return system.snapshot().size() - 4;
    };
    CHECK(flood(9) == 2);
    CHECK(flood(21) == 3);
    clock.run_for(1h);
    CHECK(routees(router).size() == 3);
    // One waiting message among three routees is still too much pressure to shrink.
    send(router, "123456789");
    CHECK(flood(1) == 3);
    run();
    send(router, "123456789");
    router.tell({"handled before the resize"});
    there.run_until_idle();
    CHECK(routees(router).size() == 2);
}

TEST_CASE("a deployment overrides the code, unless either says that there is no router") {
    const RouterConfig two{.logic = "broadcast", .size = 2, .dispatcher = "there"};
    Routers world({.deployments = {{"/user/a", two},
                                   {"/user/b", two},
                                   {"/user/c", two},
                                   {"/user/d", {}},
                                   {"/user/r", {.logic = "random", .paths = {"/deployed"}}}}});
    const RouterConfig three{.logic = "random", .size = 3};
    CHECK(world.send(world.pool(three, {}, "a"), "x") == "$1:x $2:x");
    CHECK(&world.pool({.logic = RouterConfig::from_config}, {}, "b").actor().dispatcher() ==
          &world.there);
    const auto plain = world.pool({}, {}, "c");
    CHECK(world.send(plain, "x") == "c:x");
    CHECK(plain.manage(AdjustPoolSize{1}) == Delivery::refused);
    CHECK(world.routees(world.pool(three, {}, "d")).size() == 3);
    CHECK(world.routees(world.group({.logic = "random", .paths = {"/coded"}})) ==
          Texts{"/deployed"});
}

TEST_CASE_FIXTURE(Routers, "a configuration that cannot work is refused, and leaves no actor") {
    const std::vector<RouterConfig> bad{
        {.logic = RouterConfig::from_config},
        {.logic = "fastest"},
        {.logic = "tail-chopping"},
        {.logic = "scatter-gather", .within = 0s},
        {.logic = "random", .dispatcher = "nowhere"},
        {.logic = "smallest-mailbox", .paths = {"/a"}},
        {.logic = "random", .resizer = std::make_shared<PressureResizer>(), .paths = {"/a"}}};
    for (const RouterConfig& config : bad) {
        CHECK_THROWS_AS(pool(config), std::invalid_argument);
    }
    CHECK_THROWS_AS(group({}), std::invalid_argument);
    CHECK_THROWS_AS(pool({.logic = "random"}, {{.mailbox_capacity = 0}}), std::invalid_argument);
    run();
    CHECK(system.snapshot().size() == 3);
}

TEST_CASE("a custom logic sees the message, and chooses one routee, several or none") {
    Routers world(
        {.logics = {{"digits", [](RouteePaths) { return std::make_unique<ByDigits>(); }}}});
    const auto router = world.pool({.logic = "digits", .size = 3});
    router.tell({"02"});
    CHECK(world.send(router, "1-") == "$1:02 $3:02 $2:1");
    CHECK(world.dead_letters() == Texts{"- /user/r no routee"});
}

TEST_CASE_FIXTURE(Keepers,
                  "the hash key is the mapping's, else the envelope's, else the message's") {
    const auto router = keepers({.logic = "consistent-hash", .size = 8});
    const auto mapped = router.with_key_mapping([](const Request& request) {
        return request.hash_key >= 1000 ? std::optional(std::to_string(request.hash_key - 1000))
                                        : std::nullopt;
    });
    for (std::uint64_t key = 0; key < 20; ++key) {
        kept.clear();
        router.tell({key});
        mapped.tell({key});
        mapped.tell(Hashed<Request>{std::to_string(key), {999}});
        mapped.tell(Hashed<Request>{"other", {key + 1000}});
        run();
        REQUIRE(kept.size() == 4);
        for (const auto& [name, request] : kept) {
            CHECK(name == kept.front().first);
        }
    }
}

TEST_CASE_FIXTURE(Routers, "a message without a hash key is a warning and a dead letter") {
    CHECK(pool({.logic = "consistent-hash"}).tell({"keyless"}) == Delivery::stopped);
    CHECK(log.at(0).level == LogLevel::warning);
    CHECK(dead_letters() == Texts{"keyless /user/r no hash key"});
}

TEST_CASE_FIXTURE(Keepers, "scatter-gather asks all and gives the first reply, or fails if empty") {
    ask_through(keepers({.logic = "scatter-gather", .size = 3, .interval = 1s}));
    REQUIRE(kept.size() == 3);
    kept[1].second.reply.send(1);
    kept[0].second.reply.send(0);
    run();
    CHECK(std::exchange(answer, {}).value().value == 1);
    ask_through(keepers({.logic = "scatter-gather", .size = 0}));
    CHECK(answer.value().failure == AskFailure::no_routees);
}

TEST_CASE_FIXTURE(Keepers, "tail-chopping asks each routee once, in intervals, until time is up") {
    ask_through(keepers({.logic = "tail-chopping", .size = 2, .within = 9s, .interval = 1s}));
    CHECK(kept.size() == 1);
    clock.run_for(9s - 1ns);
    REQUIRE(kept.size() == 2);
    CHECK(kept[0].first != kept[1].first);
    CHECK_FALSE(answer.has_value());
    clock.run_for(1ns);
    CHECK(answer.value().failure == AskFailure::timeout);
}

}  // namespace actors::test
