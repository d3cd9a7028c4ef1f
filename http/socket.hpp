#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string_view>

#include "http/buffer.hpp"

namespace numberhub::http {

/// A client's socket. Nothing here blocks, and the callbacks never run inside a call.
class Socket {
public:
    class Owner {
    public:
        virtual ~Owner() = default;
        /// With false, the client will send no more.
        virtual void on_read(bool has_bytes) = 0;
        virtual void on_writable() = 0;
        /// In place of on_read(), while the exception that ended the read is being handled.
        virtual void on_exception() noexcept = 0;
    };

    virtual ~Socket() = default;

    /// Adds up to about `most` bytes to `input`, which belongs to the owner, just before
    /// Owner::on_read().
    virtual void read(Buffer& input, std::size_t most, std::shared_ptr<Owner> owner) = 0;

    /// How many of the bytes it took, or nothing if the connection is broken. The next write must
    /// begin with those that it did not take.
    [[nodiscard]] virtual std::optional<std::size_t> write(std::string_view bytes) = 0;
    virtual void await_writable(std::shared_ptr<Owner> owner) = 0;

    virtual void end_output() = 0;
    virtual void close() = 0;
};

}  // namespace numberhub::http
