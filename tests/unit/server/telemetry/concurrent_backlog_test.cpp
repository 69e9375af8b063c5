#include <doctest/doctest.h>
#include <unistd.h>

#include <array>
#include <map>
#include <sstream>
#include <thread>
#include <vector>

#include "server/telemetry/backlog.h"

namespace ownerguard::test {
namespace {

using namespace std::chrono_literals;

std::string readToEnd(int descriptor) {
  std::string text;
  std::array<char, 1000> piece{};
  for (ssize_t size = 0; (size = ::read(descriptor, piece.data(), piece.size())) > 0;) {
    text.append(piece.data(), static_cast<std::size_t>(size));
  }
  return text;
}

TEST_CASE("long lines from many threads reach a slow reader whole, or are counted") {
  std::array<int, 2> ends{};
  REQUIRE(::pipe(ends.data()) == 0);
  Backlog backlog(ends[1], 50'000);
  std::string text;
  std::jthread reader([&] { text = readToEnd(ends[0]); });
  std::vector<std::jthread> writers;
  for (const char letter : std::string("abcd")) {
    writers.emplace_back([&backlog, letter] {
      for (int round = 0; round < 100; ++round) {
        backlog.add(std::string(6000, letter) + '\n');
      }
    });
  }
  backlog.flush(1ms);
  writers.clear();
  CHECK(backlog.flush(20s));
  ::close(ends[1]);
  reader.join();
  ::close(ends[0]);

  std::map<bool, std::size_t> linesByWholeness;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    ++linesByWholeness[line == std::string(6000, line[0])];
  }
  CHECK(linesByWholeness[false] == 0);
  CHECK(linesByWholeness[true] > 0);
  CHECK(linesByWholeness[true] + backlog.takeDropped() == 400);
}

}  // namespace
}  // namespace ownerguard::test
