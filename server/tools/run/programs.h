#pragma once

#include <string>

namespace ownerguard {

// Where one of Kubernetes' programs is: in KUBEBUILDER_ASSETS, in a kubebuilder project's bin/k8s/ at or above the
// working directory, in envtest's default directory, or on PATH. Empty if nowhere.
std::string findProgram(const std::string& name);

// The same, but throws InputError, saying how to get it.
std::string requireProgram(const std::string& name);

}  // namespace ownerguard
