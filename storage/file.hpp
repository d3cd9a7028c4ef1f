#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace numberhub::storage {

/// Throws the StorageError "cannot `action` `path`", with the cause that errno names.
[[noreturn]] void throw_errno(std::string_view action, const std::filesystem::path& path);

/// An open file or folder. Failures are StorageErrors that name it.
class File {
public:
    /// `flags` are those of open(2). A new file is private to the user.
    File(std::filesystem::path path, int flags);
    File(const File&) = delete;
    File& operator=(const File&) = delete;
    ~File();

    /// Returns false if someone else holds the lock.
    [[nodiscard]] bool try_lock() const;
    [[nodiscard]] std::uint64_t size() const;
    /// Gives fewer bytes only where the file ends.
    [[nodiscard]] std::string read(std::uint64_t offset, std::size_t count) const;
    void write(std::uint64_t offset, std::string_view bytes) const;
    void sync() const;

private:
    std::filesystem::path path_;
    int descriptor_;
};

/// Has `fill` write a draft beside `path`, then syncs it and moves it there. So whatever fails,
/// `path` is either as it was or complete.
void replace_file(const std::filesystem::path& path,
                  const std::function<void(const File&, const std::filesystem::path& draft)>& fill);

}  // namespace numberhub::storage
