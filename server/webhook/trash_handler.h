#pragma once

#include <string>

#include "base/padded_text.h"
#include "server/trash/keeper.h"

namespace ownerguard {

// Answers the trash's two webhooks, which allow every write. Throws InputError for a malformed review.
std::string answerTrashReview(const PaddedText& body, Instant arrived, std::string_view timeout, Cluster& cluster,
                              TrashKeeper& keeper);

}  // namespace ownerguard
