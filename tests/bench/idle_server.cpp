// ownerguard's own listener with a handler that does nothing. Arguments: the address, and a certificate directory.

#include <iostream>

#include "certs/directory.h"
#include "server/http/listener.h"
#include "server/serve/process.h"

int main(int argc, char** argv) try {
  using namespace ownerguard;
  const std::vector<std::string> arguments(argv, argv + argc);
  prepareToServe();
  StopSignals signals;
  Listener listener(Address::parse(arguments.at(1)), {.secure = true});
  listener.setTls(makeTlsContext(certs::readDirectory(arguments.at(2))));
  for (const char* const path : {"/mutate", "/validate"}) {
    listener.post(path, [](const HttpRequest&) {
      return HttpResponse{200, R"({"response":{"allowed":true}})", "application/json"};
    });
  }
  listener.start();
  signals.pause(std::chrono::hours(1));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
