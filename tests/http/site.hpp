#pragma once

#include <atomic>
#include <future>
#include <memory>
#include <string_view>

#include "http/options.hpp"
#include "http/traffic.hpp"
#include "tests/eventually.hpp"
#include "tests/http/client.hpp"

namespace numberhub::http::test {

/// A listener on two threads, over real zones and a real journal. Connections take turns on the
/// threads. The zone "z" has the numbers 1 to 100,000 with no cooldown, the pool "one" that is only
/// 100,000, and the sequence "item".
class Site {
public:
    explicit Site(Options options = {});
    ~Site();

    [[nodiscard]] Client connect() const;
    [[nodiscard]] Client websocket() const;

    /// Commits wait until release_disk().
    void hold_disk();
    void release_disk();
    /// Calls wait, unapplied, until release_calls().
    void hold_calls();
    void release_calls();
    /// How many calls the listener has handed to the zones.
    [[nodiscard]] std::size_t submitted() const;

    void reload(Credentials credentials);
    void lose_letter(std::string_view recipient);
    /// Stops as the server does.
    [[nodiscard]] std::future<void> drain();
    [[nodiscard]] Traffic traffic() const;
    /// How many requests have had this outcome.
    [[nodiscard]] std::uint64_t count(std::string_view op, std::string_view outcome) const;

    std::atomic<bool> is_ready = true;

private:
    struct Parts;
    std::unique_ptr<Parts> parts_;
};

}  // namespace numberhub::http::test
