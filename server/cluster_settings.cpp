#include "server/cluster_settings.hpp"

#include <fmt/format.h>

#include <boost/url/authority_view.hpp>

#include "server/address.hpp"
#include "zone/layout_reader.hpp"

namespace numberhub::server {

void read_cluster_field(storage::ClusterSettings& cluster, const zone::SettingReader& field) {
    if (field.key() == "node_timeout_ms") {
        cluster.node_timeout = std::chrono::milliseconds(field.integer(500, 600'000));
        return;
    }
    const std::string& text = field.text();
    if (field.key() == "postgres") {
        // The text is not repeated, as it may hold a password.
        if (text.empty()) {
            field.fail("must be a URL such as postgresql://user@host/database");
        }
        cluster.url = text;
    } else if (field.key() == "node") {
        if (!zone::is_name(text)) {
            field.fail(fmt::format("must be {}", zone::name_rule));
        }
        cluster.node = text;
    } else {
        const auto authority = boost::urls::parse_authority(text);
        if (!authority || authority->has_userinfo() || authority->encoded_host().empty() ||
            authority->port_number() == 0) {
            field.fail(fmt::format("must be HOST:PORT, not {}", zone::in_quotes(text)));
        }
        cluster.address = text;
    }
}

void check_cluster_settings(const storage::ClusterSettings& cluster, const http::Options& http) {
    if (cluster.url.empty()) {
        // Whoever means to share zones must not get a server that numbers on its own.
        if (!cluster.node.empty() || !cluster.address.empty()) {
            throw std::runtime_error(
                "--node and --advertise are for a cluster, and need --postgres");
        }
    } else if (cluster.node.empty()) {
        throw std::runtime_error("--postgres needs --node: a name that no other node has");
    } else if (cluster.address.empty() && is_wildcard(http.host)) {
        throw std::runtime_error(
            fmt::format("clients cannot be sent to {}, so --advertise is needed", http.host));
    }
}

}  // namespace numberhub::server
