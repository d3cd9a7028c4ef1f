#include <algorithm>

#include "actors/cell.hpp"

namespace actors::detail {
namespace {

bool is_name_character(char c) {
    constexpr std::string_view punctuation = "\"-_.*$+:@&=,!~';()";
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
           punctuation.find(c) != std::string_view::npos;
}

void check_name(std::string_view name) {
    if (name.starts_with('$') || !std::all_of(name.begin(), name.end(), is_name_character)) {
        throw std::invalid_argument("'" + std::string(name) +
                                    "' is no actor name: use ASCII letters, digits and "
                                    "\"-_.*$+:@&=,!~';(), and do not begin with $");
    }
}

void check_category(std::string_view category) {
    if (category.empty()) {
        throw std::invalid_argument("an actor's category must not be empty");
    }
}

}  // namespace

std::string_view Cell::name() const {
    return std::string_view(path_).substr(path_.rfind('/') + 1);
}

std::string Cell::path_of_child(std::string_view name) const {
    return (parent_ ? path_ : "") + '/' + std::string(name);
}

CellPtr Cell::adopt(std::string_view name, const MessageType& type, Factory factory,
                    SpawnOptions options) {
    check_name(name);
    check_category(options.category);
    if (options.mailbox_capacity == 0) {
        throw std::invalid_argument("a mailbox's capacity must be positive");
    }
    if (options.dispatcher == nullptr) {
        options.dispatcher = &dispatcher_;
    }
    auto path = name.empty() ? path_of_child('$' + std::to_string(++runtime_->generated_names))
                             : path_of_child(name);
    auto child = std::make_shared<Cell>(runtime_, shared_from_this(), std::move(path), type,
                                        std::move(factory), std::move(options));

    const std::lock_guard lock(runtime_->tree_mutex);
    if (state_ >= State::stopping) {
        throw std::runtime_error("cannot spawn " + child->path_ + ": its parent is stopping");
    }
    if (!children_.emplace(child->name(), child).second) {
        throw std::invalid_argument("there is already an actor at " + child->path_);
    }
    child->gate_.set(paused, gate_.any(paused));
    return child;
}

std::vector<CellPtr> Cell::children() const {
    std::vector<CellPtr> children;
    const std::lock_guard lock(runtime_->tree_mutex);
    children.reserve(children_.size());
    for (const auto& [name, child] : children_) {
        children.push_back(child);
    }
    return children;
}

CellPtr Cell::find(Runtime& runtime, std::string_view path) {
    CellPtr cell = runtime.root.lock();
    if (!cell || cell->is_stopped() || !path.starts_with('/')) {
        return nullptr;
    }
    const std::lock_guard lock(runtime.tree_mutex);
    for (std::string_view rest = path == "/" ? "" : path; !rest.empty();) {
        const std::string_view name = rest.substr(1, rest.find('/', 1) - 1);
        const auto found = cell->children_.find(name);
        if (found == cell->children_.end()) {
            return nullptr;
        }
        cell = found->second;
        rest.remove_prefix(1 + name.size());
    }
    return cell;
}

std::string Cell::category() const {
    const std::lock_guard lock(runtime_->tree_mutex);
    return category_;
}

void Cell::set_category(std::string category) {
    check_category(category);
    const std::lock_guard lock(runtime_->tree_mutex);
    category_ = std::move(category);
}

void Cell::watch(const CellPtr& other) {
    if (!other || !extras().watched.insert(other).second) {
        return;
    }
    std::unique_lock lock(other->runtime_->tree_mutex);
    if (other->is_stopped()) {
        lock.unlock();
        return notify(Notice::Kind::terminated, other);
    }
    if (!other->watchers_) {
        other->watchers_ = std::make_unique<std::set<CellPtr>>();
    }
    other->watchers_->insert(shared_from_this());
}

void Cell::unwatch(const CellPtr& other) {
    if (extras_ && extras_->watched.erase(other) != 0) {
        const std::lock_guard lock(other->runtime_->tree_mutex);
        if (other->watchers_) {
            other->watchers_->erase(shared_from_this());
        }
    }
}

void Cell::hold(bool on) {
    const std::lock_guard lock(runtime_->tree_mutex);
    is_held_ = on;
    spread_pause();
}

void Cell::spread_pause() {
    const bool is_paused = is_held_ || (parent_ && parent_->gate_.any(paused));
    if (!gate_.set(paused, is_paused)) {
        return;
    }
    for (const auto& [name, child] : children_) {
        child->spread_pause();
    }
    if (!is_paused) {
        wake();
    }
}

bool Cell::awaits_children() {
    const std::lock_guard lock(runtime_->tree_mutex);
    for (const auto& [name, child] : children_) {
        if (child->gate_.any(stop_wanted) && !std::exchange(child->is_awaited_, true)) {
            ++awaited_children_;
        }
    }
    return awaited_children_ != 0;
}

void Cell::leave_tree() {
    const CellPtr self = shared_from_this();
    std::unique_lock lock(runtime_->tree_mutex);
    state_ = State::stopped;
    if (parent_) {
        parent_->children_.erase(name());
    }
    const bool was_last_awaited = is_awaited_ && --parent_->awaited_children_ == 0;
    const auto watchers = std::move(watchers_);
    lock.unlock();

    outlive_queue(self);
    if (watchers) {
        for (const CellPtr& watcher : *watchers) {
            watcher->notify(Notice::Kind::terminated, self);
        }
    }
    if (was_last_awaited) {
        parent_->soon([](Cell& waiting) { waiting.proceed(); });
    }
}

}  // namespace actors::detail
