#pragma once

#include "http/buffer.hpp"

namespace numberhub::http {

/// Where a message is put together before its length is known. All the connections of a thread use
/// the same one. Each message starts by emptying it, so what an exception left there is never sent.
class Draft {
public:
    [[nodiscard]] Buffer& start() {
        bytes_.clear();
        return bytes_;
    }

    /// Only for the connection that started the message, within the same handler.
    [[nodiscard]] Buffer& resume() { return bytes_; }

    /// Gives the memory back.
    void release() { bytes_ = {}; }

private:
    Buffer bytes_;
};

}  // namespace numberhub::http
