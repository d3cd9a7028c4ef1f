#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <utility>

#include "zone/batch.hpp"

namespace numberhub::http {

/// Which connection speaks for each session. Any thread may call it.
class Sessions {
public:
    /// Returns the session's earlier connection, if any, none of whose requests is applied from
    /// now on. That is settled under the lock, so it also holds for whoever takes the session next.
    std::shared_ptr<zone::Caller> take(const std::string& session,
                                       std::shared_ptr<zone::Caller> caller) {
        const std::scoped_lock lock(mutex_);
        auto earlier = std::exchange(callers_[session], std::move(caller));
        if (earlier) {
            earlier->supersede();
        }
        return earlier;
    }

    /// Call it only when the caller has no request left that could be applied.
    void leave(const std::string& session, const zone::Caller& caller) {
        const std::scoped_lock lock(mutex_);
        if (const auto found = callers_.find(session);
            found != callers_.end() && found->second.get() == &caller) {
            callers_.erase(found);
        }
    }

private:
    std::mutex mutex_;
    std::unordered_map<std::string, std::shared_ptr<zone::Caller>> callers_;
};

}  // namespace numberhub::http
