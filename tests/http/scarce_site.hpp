#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "tests/http/client.hpp"

namespace numberhub::http::test {

/// A client, and all that the server has sent it.
struct Visitor {
    Client client;
    std::string heard;
    bool is_cut_off = false;
};

/// A listener and real zones, on which allocations fail on demand. Its two "threads" take turns on
/// the calling one, so that every run is the same. The first has the connections and the watcher
/// actors, and only there does memory run out. The second has the zones. Release no number
/// during a shortage: that starts the node's clock, which runs on the first thread too.
class ScarceSite {
public:
    static constexpr std::size_t most_connections = 5;

    ScarceSite();
    ~ScarceSite();

    /// A name that begins so, for a zone of the second thread.
    [[nodiscard]] static std::string zone_name(std::string start);
    void create_zone(const std::string& zone);
    void register_object(std::string_view zone, std::string_view object);

    /// Fails the allocation of this number, counted from here. If the shortage lasts, so do all the
    /// later ones of the same handler.
    void fail_allocation(int number, bool is_lasting);
    /// Returns whether an allocation failed.
    bool end_shortage();

    [[nodiscard]] Visitor visit();
    /// Sends the bytes, if any. Then serves until the visitor has heard `awaited`, or is cut off.
    void converse(Visitor& visitor, std::string_view bytes, std::string_view awaited);
    /// Throws if that takes too long.
    void serve_until(const std::function<bool()>& is_done);

    /// The connections and watches that the server has.
    [[nodiscard]] std::size_t clients_remembered();

private:
    struct Parts;
    std::unique_ptr<Parts> parts_;
};

}  // namespace numberhub::http::test
