#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <string>
#include <unordered_map>

#include "numberhub/result.hpp"

namespace numberhub::client::detail {

/// A stretch of time in which the server has shown one unbroken history. A lease, a seq or a watch
/// from one era means nothing in the next.
enum class Era : std::uint64_t {};

/// What all sockets of a connection have learnt of the server's store. A new era begins when the
/// store turns out to be another one, or an older copy of itself. Any thread may call it.
class KnownStore {
public:
    [[nodiscard]] Era era() const { return era_; }

    /// A `hello` has named its store. Returns the era of that socket.
    Era note_identity(const std::string& identity);

    /// The highest seq that the zone has shown in this era, or 0.
    [[nodiscard]] Seq seq_of(const std::string& zone);
    /// A socket of `era` has shown `seq`. Sockets overtake each other, so it has gone back only if
    /// it is below `least`, which is what seq_of() gave before the request was sent.
    void note_seq(Era era, const std::string& zone, Seq seq, Seq least);

private:
    static constexpr std::size_t cache_line = 64;

    void begin_era();

    /// Every acquire() reads it, so it shares no cache line with what each reply writes.
    alignas(cache_line) std::atomic<Era> era_{};
    alignas(cache_line) std::mutex mutex_;
    std::string identity_;
    std::unordered_map<std::string, Seq> seqs_;
};

}  // namespace numberhub::client::detail
