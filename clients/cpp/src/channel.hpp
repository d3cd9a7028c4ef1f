#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <deque>

namespace numberhub::client::detail {

/// An unbounded queue from one thread to another, on which neither ever waits. It allocates only to
/// grow past the most that it has held.
template <class Item, std::size_t ChunkItems>
class Channel {
public:
    /// For the writer: the slot to fill, before publish().
    Item& next() {
        const std::size_t written = written_.load(std::memory_order_relaxed);
        return writing_->items[written % ChunkItems];
    }

    void publish() {
        const std::size_t written = written_.load(std::memory_order_relaxed) + 1;
        if (written % ChunkItems == 0) {
            writing_ = writing_->next = spare_chunk();
        }
        written_.store(written, std::memory_order_release);
    }

    /// For the reader.
    [[nodiscard]] std::size_t size() const {
        return written_.load(std::memory_order_acquire) - read_;
    }

    /// These two require that size() has shown an item.
    Item& front() { return reading_.load(std::memory_order_relaxed)->items[read_ % ChunkItems]; }

    void pop() {
        if (++read_ % ChunkItems == 0) {
            reading_.store(reading_.load(std::memory_order_relaxed)->next,
                           std::memory_order_release);
        }
    }

private:
    static constexpr std::size_t cache_line = 64;

    struct Chunk {
        std::array<Item, ChunkItems> items;
        Chunk* next = nullptr;
    };

    Chunk* spare_chunk() {
        if (oldest_ == reading_.load(std::memory_order_acquire)) {
            return &chunks_.emplace_back();
        }
        Chunk* const spare = oldest_;
        oldest_ = spare->next;
        return spare;
    }

    std::deque<Chunk> chunks_{1};
    Chunk* oldest_ = &chunks_.front();
    Chunk* writing_ = oldest_;
    std::atomic<std::size_t> written_ = 0;

    alignas(cache_line) std::atomic<Chunk*> reading_ = oldest_;
    std::size_t read_ = 0;
};

}  // namespace numberhub::client::detail
