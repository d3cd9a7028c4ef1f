find_package(doctest REQUIRED)

# The system's Python is the one that has python3-websockets.
find_program(NUMBERHUB_PYTHON python3 HINTS /usr/bin REQUIRED)
set(storage_launcher ${NUMBERHUB_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/end_to_end/postgres.py)
set(clients_launcher ${storage_launcher})

add_library(test_main OBJECT main.cpp)
target_link_libraries(test_main PUBLIC doctest::doctest)
target_compile_definitions(test_main PUBLIC DOCTEST_CONFIG_NO_POSIX_SIGNALS
                                            DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
if(CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  # doctest includes <ciso646> and uses __COUNTER__.
  target_compile_options(test_main PUBLIC "-Wno-#warnings" -Wno-c2y-extensions)
endif()

# Makes the sources in tests/<folder> the program <folder>_tests.
function(numberhub_tests folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${folder}_tests ${sources})
  target_link_libraries(${folder}_tests PRIVATE test_main ${ARGN})
  # The code under test keeps its optimisation; that of the tests would only cost build time.
  target_compile_options(${folder}_tests PRIVATE $<$<CONFIG:Release>:-O1>)
  add_test(NAME ${folder} COMMAND ${${folder}_launcher} $<TARGET_FILE:${folder}_tests>)
  set_tests_properties(${folder} PROPERTIES TIMEOUT 900)
endfunction()

numberhub_tests(numberpool numberhub::numberpool)
numberhub_tests(actors numberhub::actors Boost::headers)
numberhub_tests(storage numberhub::storage SQLite3::SQLite3)
numberhub_tests(zone numberhub::zone spdlog::spdlog)
if(IS_DIRECTORY /dev/shm)
  # These make thousands of commits, and what a real disk does with them is tested in storage/.
  set_tests_properties(zone PROPERTIES ENVIRONMENT TMPDIR=/dev/shm)
endif()
numberhub_tests(simulation numberhub::zone)
numberhub_tests(http numberhub::http PkgConfig::RapidJSON)
# Lets http/scarce_site.cpp make operator new and new[] fail.
target_link_options(http_tests PRIVATE LINKER:--wrap=_Znwm,--wrap=_Znam)
numberhub_tests(server numberhub::server)
numberhub_tests(fuzz numberhub::server PkgConfig::RapidJSON)
numberhub_tests(clients numberhub::client)
add_subdirectory(clients)
add_subdirectory(end_to_end)
