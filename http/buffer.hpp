#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <memory>
#include <span>
#include <string_view>

namespace numberhub::http {

/// Bytes that are added at the back and taken from the front, always in one piece.
class Buffer {
public:
    [[nodiscard]] std::size_t size() const { return static_cast<std::size_t>(end_ - begin_); }
    [[nodiscard]] bool empty() const { return begin_ == end_; }
    [[nodiscard]] std::string_view view() const { return {begin_, size()}; }

    /// Room for `count` more bytes, of which commit() keeps those that were written.
    [[nodiscard]] char* prepare(std::size_t count) {
        if (static_cast<std::size_t>(limit_ - end_) < count) [[unlikely]] {
            make_room(count);
        }
        return end_;
    }
    void commit(std::size_t count) { end_ += count; }

    void append(std::string_view bytes) {
        if (!bytes.empty()) {
            std::memcpy(prepare(bytes.size()), bytes.data(), bytes.size());
            commit(bytes.size());
        }
    }

    void consume(std::size_t count) {
        begin_ += count;
        if (empty()) {
            clear();
        }
    }
    void clear() { begin_ = end_ = bytes_.get(); }

    /// Gives the memory back, if it is empty.
    void trim() {
        if (empty()) {
            *this = {};
        }
    }

private:
    void make_room(std::size_t count);

    std::unique_ptr<char[]> bytes_;
    char* begin_ = nullptr;
    char* end_ = nullptr;
    char* limit_ = nullptr;
};

[[gnu::noinline]] inline void Buffer::make_room(std::size_t count) {
    const std::size_t held = size();
    // Twice what is held, so that each byte is moved a bounded number of times.
    const std::size_t needed = std::max<std::size_t>(2 * held + count, 256);
    if (needed <= static_cast<std::size_t>(limit_ - bytes_.get())) {
        std::copy(begin_, end_, bytes_.get());
    } else {
        auto larger = std::make_unique_for_overwrite<char[]>(needed);
        std::copy(begin_, end_, larger.get());
        bytes_ = std::move(larger);
        limit_ = bytes_.get() + needed;
    }
    begin_ = bytes_.get();
    end_ = begin_ + held;
}

}  // namespace numberhub::http
