#pragma once

#include <string>
#include <vector>

#include "certs/issue.h"

namespace ownerguard::certs {

// The tls.crt and tls.key in a directory. Where it holds none of those and ca.crt, all three are made for `hosts`.
// No file is ever overwritten. Throws std::runtime_error, naming the file.
Bundle loadOrIssue(const std::string& directory, const std::vector<std::string>& hosts);

}  // namespace ownerguard::certs
