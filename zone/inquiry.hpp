#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "actors/function.hpp"
#include "zone/batch.hpp"

namespace numberhub::zone {

struct ZoneReply {
    std::string zone;
    Outcome outcome;
};

/// A `zones` or `find` that names a zone is that zone's part of one, relayed from another node.
[[nodiscard]] bool is_for_all_zones(const Request& request);
[[nodiscard]] std::optional<Refusal> check_for_all_zones(const Request& request,
                                                         const Caller& caller);

/// A request to all zones, on all threads, and their replies. It ends when its last holder lets go,
/// or when a `find` has been answered.
class Inquiry {
public:
    /// Gets the replies in order of name, without those of zones that do not exist.
    using Done = actors::Function<void(std::vector<ZoneReply>)>;

    Inquiry(const Request& request, bool waits_for_disk, Done done);
    Inquiry(const Inquiry&) = delete;
    Inquiry& operator=(const Inquiry&) = delete;
    ~Inquiry() { finish(); }

    [[nodiscard]] const Request& request() const { return request_; }
    [[nodiscard]] bool waits_for_disk() const { return waits_for_disk_; }

    /// Any thread may call this.
    void add(std::string zone, Outcome outcome);

private:
    void finish();

    /// A `find` is answered before the last zone has read it, so it has its own copy.
    std::string object_;
    Scope scope_;
    Request request_;
    bool waits_for_disk_;
    std::mutex mutex_;
    std::vector<ZoneReply> replies_;
    Done done_;
};

/// The one reply to `zones`, `find` or a sweep of all zones.
[[nodiscard]] Outcome combine(const Request& request, std::vector<ZoneReply> replies);
[[nodiscard]] std::vector<ZoneStatus> statuses_of(std::vector<ZoneReply> replies);

}  // namespace numberhub::zone
