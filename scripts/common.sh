# shellcheck shell=bash
# Installing and building, for the other scripts to source. All output goes to standard error.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build_dir=${BUILD_DIR:-$root/build}

# GCC 16, CMake 4.4 and Node.js 26 are newer than Debian's, and must be on the PATH already.
server_packages=(
    libc6-dev ninja-build pkg-config libcli11-dev libfmt-dev libspdlog-dev libsqlite3-dev
    libpq-dev libssl-dev libtomlplusplus-dev libxxhash-dev prometheus-cpp-dev rapidjson-dev
)
if grep -qsx 'VERSION_CODENAME=bookworm' /etc/os-release; then
    # Debian 12's default Boost is too old.
    server_packages+=(libboost1.81-dev libboost-url1.81-dev)
else
    server_packages+=(libboost-dev libboost-url-dev)
fi
# shellcheck disable=SC2034  # The scripts that source this file use it.
test_packages=(
    "${server_packages[@]}" curl doctest-dev dpkg-dev file libfaketime openssl postgresql
    python3 python3-websockets python3-jsonschema libjson-validator-perl python3-selenium chromium
    chromium-driver fonts-dejavu-core prometheus
)

fail() {
    echo "$(basename "$0"): $*" >&2
    exit 1
}

# Installs those of the given Debian packages that are missing. Other systems get their names.
install_missing() {
    if ! command -v dpkg-query >/dev/null || ! command -v apt-get >/dev/null; then
        echo "This system has no apt, so nothing is installed. It needs Boost 1.81 or newer," \
            "and its own equivalents of these Debian packages: $*" >&2
        return
    fi
    local package missing=() as_root=()
    for package in "$@"; do
        if [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) != installed* ]]; then
            missing+=("$package")
        fi
    done
    if ((${#missing[@]} == 0)); then
        return
    fi
    if ((EUID != 0)); then
        command -v sudo >/dev/null || fail "first run, as root: apt-get install ${missing[*]}"
        as_root=(sudo)
    fi
    echo "Installing ${missing[*]}" >&2
    # One unreachable source fails the update, yet the others may have all that is needed.
    "${as_root[@]}" apt-get -qq update >&2 || true
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -y --no-install-recommends \
        -o DPkg::Lock::Timeout=120 install "${missing[@]}" </dev/null >&2 ||
        fail "could not install ${missing[*]}"
}

# One job a core, as far as there are 1.5 GB of memory for each.
job_count() {
    local cores fitting
    cores=$(nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)
    fitting=$(awk '/^MemAvailable:/ { print int($2 / 1500000) }' /proc/meminfo 2>/dev/null) || true
    fitting=${fitting:-$cores}
    echo $((fitting < 1 ? 1 : fitting < cores ? fitting : cores))
}

# Sets up $build_dir for an optimised build. The arguments go to CMake.
configure() {
    local output
    if command -v ninja >/dev/null; then
        # Unlike -G, this leaves a folder that another generator has set up as it is.
        local -x CMAKE_GENERATOR=Ninja
    fi
    if ! output=$(cmake -S "$root" -B "$build_dir" -DCMAKE_BUILD_TYPE=Release "$@" 2>&1); then
        echo "$output" >&2
        fail "CMake could not set up $build_dir"
    fi
}

# Builds the given targets into $build_dir/bin.
build() {
    cmake --build "$build_dir" --parallel "$(job_count)" --target "$@" </dev/null >&2
}
