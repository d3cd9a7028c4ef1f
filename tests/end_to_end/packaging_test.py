"""What is installed, used from outside the source tree."""

import json
import re
import shutil
import subprocess
import unittest
from pathlib import Path

from harness import PATIENCE, PROGRAM, ROOT, ServerTest, unless_sanitized

BUILD = Path(PROGRAM).parents[1]
GAME = """
cmake_minimum_required(VERSION 4.4)
project(game CXX)
set(CMAKE_CXX_STANDARD 20)
{}
add_executable(game game.cpp)
target_link_libraries(game PRIVATE numberhub::client numberhub::numberpool numberhub::actors)
"""
SOURCE = """
#include <actors/system.hpp>
#include <numberhub/connection.hpp>
#include <numberpool/hub.hpp>

int main(int, char** arguments) {
    using namespace numberhub::client;
    auto hub = Connection::open({.addresses = {arguments[1]}});
    return hub->ask(Register{.zone = "world", .object = "tank"}).get() ? 0 : 1;
}
"""
WITHOUT_THE_SERVERS_PACKAGES = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in (
    "SQLite3", "spdlog", "fmt", "tomlplusplus", "CLI11", "boost_url", "doctest")]


def call(*command):
    return subprocess.check_output(list(map(str, command)), text=True, timeout=3 * PATIENCE)


@unless_sanitized
class PackagingTest(ServerTest):
    def configure_game(self, getting_numberhub, *options):
        (self.folder / "CMakeLists.txt").write_text(GAME.format(getting_numberhub))
        (self.folder / "game.cpp").write_text(SOURCE)
        call("cmake", "-S", self.folder, "-B", self.folder / "build", "-G", "Ninja",
             "--no-warn-unused-cli", *WITHOUT_THE_SERVERS_PACKAGES, *options)
        return self.folder / "build"

    async def test_another_project_finds_the_installed_client_and_registers_with_it(self):
        prefix = self.folder / "prefix"
        call("cmake", "--install", BUILD, "--prefix", prefix, "--component", "libraries")
        build = self.configure_game("find_package(numberhub REQUIRED)",
                                    f"-DCMAKE_PREFIX_PATH={prefix}")
        call("cmake", "--build", build)
        client = await self.serve()
        call(build / "game", f"127.0.0.1:{self.server.port}")
        self.assertEqual(await client.holdings(), {"tank": 1})

    def test_a_subproject_has_only_the_libraries_and_leaves_the_build_type_alone(self):
        build = self.configure_game(f'add_subdirectory("{ROOT}" numberhub)')
        self.assertIn("CMAKE_BUILD_TYPE:STRING=\n", (build / "CMakeCache.txt").read_text())
        self.assertFalse((build / "numberhub/server").exists())

    @unittest.skipUnless(shutil.which("dpkg-shlibdeps"), "it needs Debian's tools")
    async def test_the_debian_package_serves_its_own_configuration(self):
        call("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", self.folder)
        [package] = self.folder.glob("numberhub_*.deb")
        self.assertIn("libsqlite3-0", call("dpkg-deb", "--field", package, "Depends"))
        root = self.folder / "root"
        call("dpkg-deb", "--extract", package, root)
        self.assertIn("ExecStart=/usr/bin/numberhub serve --config /etc/numberhub/numberhub.toml",
                      (root / "lib/systemd/system/numberhub.service").read_text())
        # The machine that installs it has the system's libraries, and none of the compiler's.
        [runtime] = re.findall(r"libstdc\+\+\S* => (\S+)", call("ldd", root / "usr/bin/numberhub"))
        self.assertTrue(runtime.startswith((str(root), "/lib", "/usr/lib")), runtime)
        shutil.copy(root / "etc/numberhub/numberhub.toml", self.server.config)
        await self.server.start(wrapper=["sh", "-c", 'shift; exec "$0" "$@"',
                                         root / "usr/bin/numberhub"])
        reply = call(root / "usr/bin/numberhub", "register", "world", "tank", "--json",
                     "--server", f"127.0.0.1:{self.server.port}")
        self.assertEqual(json.loads(reply)["number"], 1)
