#pragma once

#include <string>
#include <vector>

#include "certs/issue.h"

namespace ownerguard::certs {

// All throw std::runtime_error, naming the file.

// A directory's tls.crt and tls.key, and its ca.crt if it has one, whatever they hold.
Bundle readDirectory(const std::string& directory);

// Makes all three, unless the directory holds one of them: no file is ever overwritten. Returns whether it did.
bool issueInto(const std::string& directory, const std::vector<std::string>& hosts,
               std::chrono::seconds lifetime = kTenYears);

// A directory's certificate, fit to serve. It is made for `hosts` where there is none.
Bundle loadOrIssue(const std::string& directory, const std::vector<std::string>& hosts);

}  // namespace ownerguard::certs
