#include "tests/clients/rig.hpp"

namespace numberhub::client::testing {
namespace {

const std::string secret = "0123456789abcdef";

/// A server whose certificate vouches for itself, and is for one host only.
class SecureSite {
public:
    explicit SecureSite(const std::string& host) {
        certify("server", host);
        const auto file = folder_.write(
            "numberhub.toml",
            "[server]\nlisten = '127.0.0.1:0'\ndata = 'data'\ntls_cert = 'server.crt'\n"
            "tls_key = 'server.key'\n[zones.world]\n[[tokens]]\nrole = 'write'\nsecret = '" +
                secret + "'");
        server_.emplace(std::vector<std::string>{NUMBERHUB_PROGRAM, "serve", "--config", file},
                        path("server.log"));
        port_ = server_->await_port();
    }

    [[nodiscard]] std::string path(const std::string& name) const {
        return folder_.path() + "/" + name;
    }

    void certify(const std::string& name, const std::string& host) const {
        Process openssl(
            {OPENSSL_PROGRAM, "req", "-x509", "-newkey", "ec", "-pkeyopt",
             "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=" + name, "-addext",
             "subjectAltName=" + host, "-out", path(name + ".crt"), "-keyout", path(name + ".key")},
            path("openssl.log"));
        REQUIRE_MESSAGE(openssl.wait() == 0, openssl.output());
    }

    [[nodiscard]] ConnectionOptions options(const std::string& host) const {
        return {.addresses = {host + ":" + std::to_string(port_)},
                .token = secret,
                .tls = Tls{path("server.crt")},
                .request_timeout = patience,
                .silence_timeout = patience};
    }

private:
    ScratchFolder folder_;
    std::optional<Process> server_;
    std::uint16_t port_ = 0;
};

/// Asks until a failure has that cause, since on a busy machine the first may only be a timeout.
bool is_unreachable(ConnectionOptions options, std::string_view cause) {
    options.request_timeout = 200ms;
    const Connection hub = must(Connection::open(std::move(options)));
    return eventually([&] {
        const auto reply = hub.ask(GetZone{"world"}).get();
        REQUIRE(outcome(reply) == "unreachable");
        return reply.failure().message.find(cause) != std::string::npos;
    });
}

TEST_CASE("over TLS the client sends its token, and large and small requests") {
    const SecureSite site("DNS:localhost");
    const Connection hub = must(Connection::open(site.options("localhost")));
    RegisterAll bundle{.zone = "world"};
    for (int index = 0; index < 5000; ++index) {
        bundle.objects.push_back({std::string(200, 'k') + std::to_string(index)});
    }
    CHECK(must(hub.ask(bundle).get()).numbers.size() == 5000);
    CHECK(must(hub.ask(List{.zone = "world"}).get()).entries.size() == 1000);
    Game game(hub, {.zone = "world", .owner = "game"});
    CHECK(game.spawn("tank") > 5000);

    auto options = site.options("localhost");
    options.token = "another";
    CHECK(outcome(must(Connection::open(options)).ask(GetZone{"world"}).get()) == "unauthorized");
    CHECK(is_unreachable(site.options("127.0.0.1"), "IP address mismatch"));
}

TEST_CASE("the client refuses a certificate from another authority, or for another host") {
    const SecureSite site("IP:127.0.0.1");
    auto options = site.options("127.0.0.1");
    CHECK(outcome(must(Connection::open(options)).ask(GetZone{"world"}).get()) == "ok");
    CHECK(is_unreachable(site.options("localhost"), "hostname mismatch"));
    site.certify("other", "IP:127.0.0.1");
    for (const std::string& ca_file : {site.path("other.crt"), ""s}) {
        options.tls = Tls{ca_file};
        CHECK(is_unreachable(options, "the certificate is not trusted"));
    }
    options.tls = Tls{site.path("missing.crt")};
    CHECK(outcome(Connection::open(options)) == "bad_request");
}

}  // namespace
}  // namespace numberhub::client::testing
