#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "actors/cell.hpp"
#include "actors/router.hpp"

namespace actors::detail {

/// One entry of a router's list.
struct RouteeEntry {
    explicit RouteeEntry(Routee target) : routee(std::move(target)) {}
    RouteeEntry(const RouteeEntry&) = delete;
    RouteeEntry& operator=(const RouteeEntry&) = delete;

    /// A child that was removed stops only here, when no sender can still be choosing it.
    ~RouteeEntry();

    /// Null for a path.
    [[nodiscard]] const ActorRef* actor() const { return std::get_if<ActorRef>(&routee); }
    [[nodiscard]] const std::string& path() const;

    const Routee routee;
    bool is_retired = false;
};

using RouteeEntries = std::vector<std::shared_ptr<RouteeEntry>>;

/// A list of routees, which never changes, and the logic made for it.
struct RouteeTable final : Candidates {
    [[nodiscard]] std::size_t size() const override { return entries.size(); }
    [[nodiscard]] std::optional<std::size_t> mailbox_depth(std::size_t index) const override;

    RouteeEntries entries;
    std::unique_ptr<RoutingLogic> logic;
};

/// What senders and the router's actor share. Only that actor changes the routees, once it runs.
class RouterCore : public std::enable_shared_from_this<RouterCore> {
public:
    RouterCore(RouterPlan plan, const CustomLogics& logics)
        : plan_(std::move(plan)), logics_(logics) {}

    /// Makes the router's actor and its first routees.
    ActorRef spawn(const ActorRef& parent, std::string_view name, Dispatcher* dispatcher);

    [[nodiscard]] const RouterPlan& plan() const { return plan_; }
    [[nodiscard]] std::shared_ptr<const RouteeTable> table() const;

    /// Asks for a resize, if one is due.
    void count_message();

private:
    class Manager;

    [[nodiscard]] bool is_pool() const { return plan_.factory && plan_.config.paths.empty(); }
    [[nodiscard]] RouteeEntries with_children(const ActorRef& router, RouteeEntries entries,
                                              std::size_t count) const;
    [[nodiscard]] Dispatcher* least_used_dispatcher(const RouteeEntries& entries) const;
    void publish(RouteeEntries entries);

    const RouterPlan plan_;
    const CustomLogics& logics_;
    std::atomic<std::uint64_t> routed_ = 0;
    std::atomic<bool> is_resize_due_ = false;
    bool stops_when_drained_ = false;

    /// Guards all that follows.
    mutable std::mutex mutex_;
    std::shared_ptr<const RouteeTable> table_;
    std::function<void()> request_resize_;
};

}  // namespace actors::detail
