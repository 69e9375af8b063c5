// Any review is refused, or gets a well-formed answer. Reading only its trimmed does not change that answer.

#include "server/webhook/review.h"

#include "policies/load/policy_source.h"
#include "server/input/inventory.h"
#include "server/webhook/review.h"
#include "tests/fuzz/fuzz.h"

namespace ownerguard::fuzz {

void run(std::string_view input) {
  static const Rulebook kRulebook({}, packSource()->load().policies);
  const auto answer = [](const Review& review, Phase phase) {
    Inventory nothing(Inventory::Coverage::complete);
    return writeResponse(review, review.write ? judge(kRulebook, phase, *review.write, nothing) : Verdict());
  };
  const Review trimmed = readReview(PaddedText(input), kRulebook, 0);
  const Review whole = readReview(input);
  for (const Phase phase : {Phase::mutating, Phase::validating}) {
    const std::string response = answer(whole, phase);
    require(response == answer(trimmed, phase), "the trimmed gets the same answer");
    try {
      require(Document::parse(response).root()["response"]["uid"].text() == whole.uid, "the answer names the review");
    } catch (const InputError&) {
      require(false, "the answer is JSON");
    }
  }
}

}  // namespace ownerguard::fuzz
