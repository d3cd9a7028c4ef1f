#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "actors/actor.hpp"
#include "actors/coordinated_shutdown.hpp"
#include "actors/event_stream.hpp"
#include "actors/router_config.hpp"
#include "actors/routing_logic.hpp"

namespace actors {

namespace detail {
class Runtime;
}

struct SystemSettings {
    /// How /user treats its children. Escalating terminates the system.
    Supervision user_supervision;
    ShutdownSettings shutdown;

    /// Routers by path, which override what the code asks for, and the names that they may use.
    std::map<std::string, RouterConfig, std::less<>> deployments;
    std::map<std::string, Dispatcher*, std::less<>> dispatchers;
    CustomLogics logics;
};

/// A tree of actors under the guardians /, /system and /user. Any thread may call it.
class System {
public:
    /// The guardians and the coordinated shutdown run on `dispatcher`.
    explicit System(Dispatcher& dispatcher, SystemSettings settings = {});
    System(const System&) = delete;
    System& operator=(const System&) = delete;

    /// No other thread may be running its dispatchers: stop them first. Actors that are still alive
    /// are destroyed, children first, without their hooks, as in a crash.
    ~System();

    /// The parents of the application's actors, and of the internal ones that must outlast them.
    [[nodiscard]] const ActorRef& user() const { return user_; }
    [[nodiscard]] const ActorRef& system_guardian() const { return system_guardian_; }

    [[nodiscard]] const SystemSettings& settings() const { return settings_; }
    [[nodiscard]] Dispatcher& dispatcher() const { return root_.dispatcher(); }
    [[nodiscard]] EventStream& events() const;
    [[nodiscard]] CoordinatedShutdown& shutdown() { return shutdown_; }

    /// Runs the coordinated shutdown, then stops /user, /system and /, even if that run failed.
    void terminate();
    [[nodiscard]] bool is_terminated() const { return root_.is_stopped(); }

    /// The actor at an absolute path, or an empty reference.
    [[nodiscard]] ActorRef find(std::string_view path) const;

    /// Sends to whichever actor of this message type is at `path` now.
    template <class M>
    Delivery tell(std::string_view path, M message) const {
        if (const auto actor = find(path).as<M>()) {
            return actor.tell(std::move(message));
        }
        report_dead_letter(subject_of(message), path, "no such actor");
        return Delivery::stopped;
    }

    /// Every live actor, parents first and siblings by name. Each is read at a different instant.
    [[nodiscard]] std::vector<ActorInfo> snapshot() const;

    /// The live actors of a category that take `M`. Walks the whole tree.
    template <class M>
    [[nodiscard]] std::vector<Ref<M>> members(std::string_view category) const {
        std::vector<Ref<M>> found;
        visit([&](const ActorRef& actor) {
            if (auto typed = actor.as<M>(); typed && typed.category() == category) {
                found.push_back(std::move(typed));
            }
        });
        return found;
    }

    /// The last 1,000, oldest first.
    [[nodiscard]] std::vector<DeadLetter> dead_letters() const;
    [[nodiscard]] std::uint64_t dead_letter_total() const;
    [[nodiscard]] std::uint64_t restart_total() const;

    void report_dead_letter(std::string_view subject, std::string_view recipient,
                            std::string_view reason) const;

private:
    class Root;
    void visit(const std::function<void(const ActorRef&)>& visitor) const;

    SystemSettings settings_;
    std::shared_ptr<detail::Runtime> runtime_;
    CoordinatedShutdown shutdown_;
    ActorRef root_;
    ActorRef system_guardian_;
    ActorRef user_;
};

}  // namespace actors
