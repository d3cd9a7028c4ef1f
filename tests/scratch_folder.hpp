#pragma once

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>
#include <string_view>

namespace numberhub {

/// A new folder for a test's files, which is removed at the end.
class ScratchFolder {
public:
    ScratchFolder() {
        if (mkdtemp(path_.data()) == nullptr) {
            throw std::runtime_error("cannot make " + path_);
        }
    }
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;
    ~ScratchFolder() { std::filesystem::remove_all(path_); }

    [[nodiscard]] const std::string& path() const { return path_; }

    std::string write(const std::string& name, std::string_view text) {
        std::string file = path_ + "/" + name;
        std::ofstream(file, std::ios::binary) << text;
        return file;
    }

    /// The message of what `read` throws, with this folder's path left out.
    template <typename Read>
    [[nodiscard]] std::string error_of(const Read& read) const {
        try {
            (void)read();
        } catch (const std::runtime_error& error) {
            const std::string message = error.what();
            return message.starts_with(path_) ? message.substr(path_.size() + 1) : message;
        }
        return "no error";
    }

private:
    std::string path_ = std::filesystem::temp_directory_path() / "numberhub-XXXXXX";
};

}  // namespace numberhub
