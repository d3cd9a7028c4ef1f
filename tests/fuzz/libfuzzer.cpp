// The entry points of libFuzzer. The variable FUZZ_TARGET names the target.

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>

#include "tests/fuzz/targets.hpp"

namespace {

using numberhub::fuzz::Target;

const Target* chosen = nullptr;

void plant_seeds(const std::filesystem::path& corpus) {
    for (int index = 0; const std::string& seed : chosen->seeds()) {
        std::ofstream(corpus / ("seed-" + std::to_string(++index)), std::ios::binary) << seed;
    }
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, concurrency-mt-unsafe): libFuzzer chooses the names,
// and has started no thread yet.
extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
    const char* const name = std::getenv("FUZZ_TARGET");
    std::string names;
    for (const Target* target : numberhub::fuzz::targets) {
        chosen = name != nullptr && target->name == name ? target : chosen;
        names.append(" ").append(target->name);
    }
    if (chosen == nullptr) {
        std::cerr << "FUZZ_TARGET must be one of:" << names << '\n';
        std::exit(EXIT_FAILURE);
    }
    if (*count > 1 && std::filesystem::is_directory((*arguments)[1])) {
        plant_seeds((*arguments)[1]);
    }
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
    chosen->run({reinterpret_cast<const char*>(bytes), size});
    return 0;
}
// NOLINTEND(readability-identifier-naming, concurrency-mt-unsafe)
