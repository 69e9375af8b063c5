#pragma once

#include <sys/types.h>

#include <functional>

namespace ownerguard {

// Ends those of this process's descendants that `isChosen`: by SIGTERM, and after ten seconds by SIGKILL. It also
// removes the directories that envtest made for them, which it would have done had it stopped them.
void endDescendants(const std::function<bool(pid_t)>& isChosen);

}  // namespace ownerguard
