#pragma once

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <array>
#include <boost/asio/post.hpp>
#include <utility>

#include "http/credentials.hpp"
#include "http/tcp_socket.hpp"

namespace numberhub::http {

/// OpenSSL reads and writes the descriptor itself, and shakes hands in the first reads or writes.
class TlsSocket final : public Socket {
public:
    TlsSocket(TcpSocket::Native socket, const Certificate& certificate)
        : tcp_(std::move(socket)), tls_(SSL_new(certificate.get()), SSL_free) {
        is_broken_ = !tls_ || SSL_set_fd(tls_.get(), tcp_.native().native_handle()) != 1;
        if (!is_broken_) {
            SSL_set_accept_state(tls_.get());
        }
    }

    void read(Buffer& input, std::size_t most, std::shared_ptr<Owner> owner) override {
        auto go_on = [this, &input, most, reader = std::move(owner)](auto... /*error*/) {
            const std::size_t before = input.size();
            try {
                receive(input, before + most);
                if (input.size() == before && !has_ended()) {
                    return read(input, most, reader);
                }
            } catch (...) {
                return reader->on_exception();
            }
            reader->on_read(input.size() != before);
        };
        if (has_ended() || SSL_pending(tls_.get()) > 0) {
            boost::asio::post(tcp_.native().get_executor(), std::move(go_on));
        } else {
            tcp_.native().async_wait(read_needs_, std::move(go_on));
        }
    }

    std::optional<std::size_t> write(std::string_view bytes) override {
        std::size_t taken = 0;
        for (std::size_t size = 0; taken < bytes.size(); taken += size) {
            const std::string_view rest = bytes.substr(taken);
            if (!attempt(write_needs_, [&] {
                    return SSL_write_ex(tls_.get(), rest.data(), rest.size(), &size);
                })) {
                break;
            }
        }
        return is_broken_ ? std::nullopt : std::optional(taken);
    }

    void await_writable(std::shared_ptr<Owner> owner) override {
        tcp_.native().async_wait(
            write_needs_, [writer = std::move(owner)](auto /*error*/) { writer->on_writable(); });
    }

    void end_output() override {
        if (!is_broken_) {
            SSL_shutdown(tls_.get());
        }
        tcp_.end_output();
    }

    void close() override {
        // OpenSSL must not touch the descriptor again, for it may soon be another client's.
        is_broken_ = true;
        tcp_.close();
    }

private:
    using Wait = TcpSocket::Native::wait_type;

    [[nodiscard]] bool has_ended() const { return is_broken_ || has_input_ended_; }

    /// Tells whether the call succeeded. If it would have blocked, `needs` says for what.
    template <typename Call>
    bool attempt(Wait& needs, const Call& call) {
        if (is_broken_) {
            return false;
        }
        ERR_clear_error();
        const int error = SSL_get_error(tls_.get(), call());
        if (error == SSL_ERROR_ZERO_RETURN && &needs == &read_needs_) {
            has_input_ended_ = true;
        } else if (error == SSL_ERROR_WANT_WRITE) {
            needs = Wait::wait_write;
        } else if (error == SSL_ERROR_WANT_READ || error == SSL_ERROR_NONE) {
            needs = Wait::wait_read;
        } else {
            is_broken_ = true;
        }
        return error == SSL_ERROR_NONE;
    }

    void receive(Buffer& input, std::size_t full) {
        std::array<char, SSL3_RT_MAX_PLAIN_LENGTH> record;
        std::size_t size = 0;
        const auto read_record = [&] {
            return SSL_read_ex(tls_.get(), record.data(),
                               std::min(record.size(), full - input.size()), &size);
        };
        while (input.size() < full && attempt(read_needs_, read_record)) {
            input.append({record.data(), size});
        }
    }

    TcpSocket tcp_;
    std::unique_ptr<SSL, decltype(&SSL_free)> tls_;
    Wait read_needs_ = Wait::wait_read;
    Wait write_needs_ = Wait::wait_write;
    bool has_input_ended_ = false;
    bool is_broken_ = false;
};

}  // namespace numberhub::http
