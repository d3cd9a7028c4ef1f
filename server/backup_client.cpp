#include "server/backup_client.hpp"

#include <fmt/core.h>

#include <boost/asio/connect.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl/context.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <limits>

#include "server/address.hpp"

namespace numberhub::server {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
using asio::ip::tcp;

std::string request_for(const http::Options& server) {
    const std::string head = fmt::format("GET /v1/backup HTTP/1.1\r\nHost: {}\r\n",
                                         host_and_port(server.host, server.port));
    for (const http::Token& token : server.credentials.tokens) {
        if (token.role == http::Role::admin && token.scope.has("*")) {
            return head + "Authorization: Bearer " + token.secret + "\r\n\r\n";
        }
    }
    return head + "\r\n";
}

template <typename Stream>
void fetch(Stream& stream, const http::Options& server, const storage::Sink& sink) {
    asio::write(stream, asio::buffer(request_for(server)));
    beast::flat_buffer input;
    // Beast reads no more at a time than the buffer has room for.
    input.reserve(std::size_t{64} * 1024);
    beast::http::response_parser<beast::http::string_body> response;
    response.body_limit(std::numeric_limits<std::uint64_t>::max());
    beast::http::read_header(stream, input, response);
    std::string& body = response.get().body();
    if (response.get().result() != beast::http::status::ok) {
        beast::http::read(stream, input, response);
        throw std::runtime_error(
            fmt::format("the server refused a backup: {:.400}{}", body.substr(0, body.find('\n')),
                        response.get().result() == beast::http::status::unauthorized
                            ? ". Set NUMBERHUB_TOKEN to an admin token for all zones"
                            : ""));
    }
    while (!response.is_done()) {
        beast::http::read_some(stream, input, response);
        sink(body);
        body.clear();
    }
}

void fetch_over_tls(tcp::socket& socket, const http::Options& server, const Trust& trust,
                    const storage::Sink& sink) {
    asio::ssl::context context(asio::ssl::context::tls_client);
    if (trust.in_system_authorities) {
        context.set_default_verify_paths();
    }
    if (!trust.authority_file.empty()) {
        context.load_verify_file(trust.authority_file);
    }
    asio::ssl::stream<tcp::socket&> stream(socket, context);
    SSL* const tls = stream.native_handle();
    boost::system::error_code is_a_name;
    (void)asio::ip::make_address(server.host, is_a_name);
    if (SSL_set_min_proto_version(tls, TLS1_2_VERSION) != 1 ||
        SSL_set1_host(tls, server.host.c_str()) != 1 ||
        (is_a_name && SSL_set_tlsext_host_name(tls, server.host.c_str()) != 1)) {
        throw std::runtime_error("cannot set up TLS for " + server.host);
    }
    stream.handshake(asio::ssl::stream_base::client);

    const X509* const shown = SSL_get0_peer_certificate(tls);
    if (shown == nullptr) {
        throw std::runtime_error("the server showed no certificate");
    }
    if (!trust.is_given()) {
        if (X509_cmp(shown, SSL_CTX_get0_certificate(server.credentials.certificate.get())) != 0) {
            throw std::runtime_error(
                "the server's certificate is not the one in tls_cert: reload the server, or give "
                "--tls or --ca");
        }
    } else if (const long fault = SSL_get_verify_result(tls); fault != X509_V_OK) {
        throw std::runtime_error(fmt::format("the certificate of {} is not trusted: {}",
                                             server.host, X509_verify_cert_error_string(fault)));
    }
    fetch(stream, server, sink);
}

}  // namespace

void download_backup(const http::Options& server, const Trust& trust, const storage::Sink& sink) {
    try {
        asio::io_context context;
        tcp::socket socket(context);
        asio::connect(socket,
                      tcp::resolver(context).resolve(server.host, std::to_string(server.port)));
        if (trust.is_given() || server.credentials.certificate) {
            fetch_over_tls(socket, server, trust, sink);
        } else {
            fetch(socket, server, sink);
        }
    } catch (const boost::system::system_error& error) {
        throw std::runtime_error(fmt::format(
            "cannot get a backup from {}: {}. Give the server's --config, or its --listen with "
            "--tls or --ca if it has TLS, or, if it is stopped, its --data",
            host_and_port(server.host, server.port), error.code().message()));
    }
}

}  // namespace numberhub::server
