#include "clients/cpp/src/known_store.hpp"

#include <algorithm>
#include <utility>

namespace numberhub::client::detail {

Era KnownStore::note_identity(const std::string& identity) {
    const std::lock_guard lock(mutex_);
    if (!identity_.empty() && identity_ != identity) {
        begin_era();
    }
    identity_ = identity;
    return era_;
}

Seq KnownStore::seq_of(const std::string& zone) {
    const std::lock_guard lock(mutex_);
    const auto known = seqs_.find(zone);
    return known == seqs_.end() ? 0 : known->second;
}

void KnownStore::note_seq(Era era, const std::string& zone, Seq seq, Seq least) {
    const std::lock_guard lock(mutex_);
    if (era != era_) {
        return;
    }
    // A store is put back as a whole, so one zone that has gone back casts doubt on all.
    if (seq < least) {
        begin_era();
    }
    Seq& highest = seqs_[zone];
    highest = std::max(highest, seq);
}

void KnownStore::begin_era() {
    era_ = Era{std::to_underlying(era_.load()) + 1};
    seqs_.clear();
}

}  // namespace numberhub::client::detail
