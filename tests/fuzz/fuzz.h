#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "base/input_error.h"

namespace ownerguard::fuzz {

// Each target defines this. It may throw InputError, and nothing else.
void run(std::string_view input);

inline void require(bool holds, const char* what) {
  if (!holds) {
    std::fprintf(stderr, "broken: %s\n", what);
    std::abort();
  }
}

}  // namespace ownerguard::fuzz

// NOLINTNEXTLINE(readability-identifier-naming,misc-definitions-in-headers): libFuzzer's name, once in each program.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    ownerguard::fuzz::run({reinterpret_cast<const char*>(data), size});
  } catch (const ownerguard::InputError& error) {
    ownerguard::fuzz::require(*error.what() != '\0', "an error says what is wrong");
  }
  return 0;
}
