if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "numberhub needs GCC 16 or newer, and this is ${CMAKE_CXX_COMPILER_VERSION}")
endif()

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
# There are no modules, and looking for them would preprocess each file twice.
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

# Designated initialisers leave fields at their defaults on purpose.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers)
if(NUMBERHUB_WERROR)
  add_compile_options(-Werror)
endif()
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  # The number sets count bits on every draw.
  add_compile_options(-mpopcnt)
endif()
if(NUMBERHUB_SANITIZE)
  add_compile_options(-fsanitize=${NUMBERHUB_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${NUMBERHUB_SANITIZE})
  # This check opens a pipe, so it raises false alarms in a process that is out of descriptors.
  add_compile_options(-fno-sanitize=vptr)
  # g++ warns that ThreadSanitizer ignores the fences that Asio puts around each handler.
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-tsan>)
endif()
if(NUMBERHUB_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=fuzzer-no-link)
endif()

# Makes the sources in the current folder, but for main.cpp, the library numberhub::<name>.
function(numberhub_library name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(numberhub_${name} STATIC ${sources})
  add_library(numberhub::${name} ALIAS numberhub_${name})
  target_include_directories(numberhub_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  # Games include the installed headers, and their engines may be held to C++20.
  target_compile_features(numberhub_${name} PUBLIC cxx_std_20)
  target_link_libraries(numberhub_${name} ${ARGN})
endfunction()
