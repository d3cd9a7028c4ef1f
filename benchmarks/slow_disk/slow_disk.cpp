// Loaded through LD_PRELOAD, this makes every sync of a program 5 ms slower.

#include <sys/syscall.h>
#include <unistd.h>

#include <chrono>
#include <thread>

namespace {

int sync_slowly(long call, int descriptor) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    return static_cast<int>(::syscall(call, descriptor));
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved.
extern "C" int fsync(int descriptor) {
    return sync_slowly(SYS_fsync, descriptor);
}

extern "C" int fdatasync(int descriptor) {
    return sync_slowly(SYS_fdatasync, descriptor);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
