#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/ssl/context.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/beast/core/bind_handler.hpp>
#include <boost/beast/websocket/teardown.hpp>
#include <cerrno>
#include <optional>
#include <string>
#include <utility>

#include "clients/cpp/src/fork.hpp"
#include "numberhub/connection.hpp"

namespace numberhub::client::detail {

/// The stream under a WebSocket: TCP, with or without TLS. Being one type, it lets Beast be
/// compiled once. It keeps its socket from Beast, as only close() may close a private socket.
class Transport {
public:
    using executor_type = boost::asio::io_context::executor_type;
    using Tcp = boost::asio::basic_stream_socket<boost::asio::ip::tcp, executor_type>;
    using Secure = boost::asio::ssl::stream<Tcp&>;

    explicit Transport(boost::asio::io_context& io) : tcp_(io) {}
    ~Transport() { close(); }

    executor_type get_executor() noexcept { return tcp_.get_executor(); }

    /// Replaces the socket with a new one, to be connected.
    [[nodiscard]] boost::system::error_code open(const boost::asio::ip::tcp& protocol) {
        close();
        const int descriptor = open_private_socket(protocol.family());
        if (descriptor < 0) {
            return {errno, boost::system::system_category()};
        }
        boost::system::error_code error;
        if (tcp_.assign(protocol, descriptor, error)) {
            close_private_socket(descriptor);
            return error;
        }
        boost::system::error_code ignored;
        tcp_.set_option(boost::asio::ip::tcp::no_delay(true), ignored);
        return {};
    }

    template <class Handler>
    void async_connect(const boost::asio::ip::tcp::endpoint& endpoint, Handler&& handler) {
        tcp_.async_connect(endpoint, std::forward<Handler>(handler));
    }

    void close() {
        if (boost::system::error_code ignored; tcp_.is_open()) {
            close_private_socket(tcp_.release(ignored));
        }
    }

    /// Throws boost::system::system_error.
    static boost::asio::ssl::context trusting(const Tls& options) {
        boost::asio::ssl::context context(boost::asio::ssl::context::tls_client);
        context.set_verify_mode(boost::asio::ssl::verify_peer);
        if (options.ca_file.empty()) {
            context.set_default_verify_paths();
        } else {
            context.load_verify_file(options.ca_file);
        }
        return context;
    }

    /// Turns TLS on, and returns the stream to shake hands on. That fails unless the certificate
    /// is valid for `host`. Throws boost::system::system_error.
    Secure& secure(const Tls& options, const std::string& host) {
        auto context = trusting(options);
        SSL* const tls = tls_.emplace(tcp_, context).native_handle();
        boost::system::error_code is_a_name;
        (void)boost::asio::ip::make_address(host, is_a_name);
        if (SSL_set_min_proto_version(tls, TLS1_2_VERSION) != 1 ||
            SSL_set1_host(tls, host.c_str()) != 1 ||
            (is_a_name && SSL_set_tlsext_host_name(tls, host.c_str()) != 1)) {
            throw boost::system::system_error(boost::asio::error::invalid_argument);
        }
        return *tls_;
    }

    /// The error in words, with what was wrong with the certificate if that was the cause.
    [[nodiscard]] std::string explain(const boost::system::error_code& error) {
        const long fault = tls_ ? SSL_get_verify_result(tls_->native_handle()) : X509_V_OK;
        return fault == X509_V_OK ? error.message()
                                  : std::string("the certificate is not trusted: ") +
                                        X509_verify_cert_error_string(fault);
    }

    template <class Buffers, class Handler>
    void async_read_some(const Buffers& buffers, Handler&& handler) {
        if (tls_) {
            tls_->async_read_some(buffers, std::forward<Handler>(handler));
        } else {
            tcp_.async_read_some(buffers, std::forward<Handler>(handler));
        }
    }

    template <class Buffers, class Handler>
    void async_write_some(const Buffers& buffers, Handler&& handler) {
        if (tls_) {
            tls_->async_write_some(buffers, std::forward<Handler>(handler));
        } else {
            tcp_.async_write_some(buffers, std::forward<Handler>(handler));
        }
    }

    /// Beast calls this when the server has been silent for too long.
    friend void beast_close_socket(Transport& transport) { transport.close(); }

    /// The WebSocket's close frames have marked the end already, so TLS need not.
    template <class Handler>
    friend void async_teardown(boost::beast::role_type /*role*/, Transport& transport,
                               Handler&& handler) {
        transport.close();
        boost::asio::post(transport.get_executor(),
                          boost::beast::bind_front_handler(std::forward<Handler>(handler),
                                                           boost::system::error_code{}));
    }

private:
    Tcp tcp_;
    std::optional<Secure> tls_;
};

}  // namespace numberhub::client::detail
