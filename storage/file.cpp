#include "storage/file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "storage/journal.hpp"

namespace numberhub::storage {

namespace fs = std::filesystem;

void throw_errno(std::string_view action, const fs::path& path) {
    const auto cause = std::generic_category().message(errno);
    throw StorageError(fmt::format("cannot {} {}: {}", action, path.string(), cause));
}

File::File(fs::path path, int flags)
    : path_(std::move(path)),
      descriptor_(::open(path_.c_str(), flags | O_CLOEXEC, S_IRUSR | S_IWUSR)) {
    if (descriptor_ < 0) {
        throw_errno("open", path_);
    }
}

File::~File() {
    ::close(descriptor_);
}

bool File::try_lock() const {
    if (::flock(descriptor_, LOCK_EX | LOCK_NB) == 0) {
        return true;
    }
    if (errno != EWOULDBLOCK) {
        throw_errno("lock", path_);
    }
    return false;
}

std::uint64_t File::size() const {
    struct stat status{};
    if (::fstat(descriptor_, &status) != 0) {
        throw_errno("reach", path_);
    }
    return static_cast<std::uint64_t>(status.st_size);
}

std::string File::read(std::uint64_t offset, std::size_t count) const {
    std::string bytes(count, '\0');
    for (std::size_t filled = 0; filled < bytes.size();) {
        const auto got = ::pread(descriptor_, &bytes[filled], count - filled,
                                 static_cast<off_t>(offset + filled));
        if (got < 0) {
            throw_errno("read", path_);
        }
        if (got == 0) {
            bytes.resize(filled);
        }
        filled += static_cast<std::size_t>(got);
    }
    return bytes;
}

void File::write(std::uint64_t offset, std::string_view bytes) const {
    while (!bytes.empty()) {
        const auto count =
            ::pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
        if (count < 0) {
            throw_errno("write", path_);
        }
        offset += static_cast<std::uint64_t>(count);
        bytes.remove_prefix(static_cast<std::size_t>(count));
    }
}

void File::sync() const {
    if (::fsync(descriptor_) != 0) {
        throw_errno("sync", path_);
    }
}

void replace_file(const fs::path& path,
                  const std::function<void(const File&, const fs::path& draft)>& fill) {
    const auto draft = fs::path(path).concat(fmt::format(".{}.new", ::getpid()));
    ::unlink(draft.c_str());
    const File file(draft, O_WRONLY | O_CREAT | O_EXCL);
    try {
        fill(file, draft);
        file.sync();
        if (::rename(draft.c_str(), path.c_str()) != 0) {
            throw_errno("make", path);
        }
    } catch (...) {
        ::unlink(draft.c_str());
        throw;
    }
    File(path.has_parent_path() ? path.parent_path() : ".", O_RDONLY | O_DIRECTORY).sync();
}

}  // namespace numberhub::storage
