// Any review is refused, or gets a well-formed answer. Reading only its outline does not change that answer.

#include "server/admission/review.h"

#include "server/admission/response.h"
#include "server/files/inventory.h"
#include "tests/fuzz/fuzz.h"

namespace ownerguard::fuzz {

void run(std::string_view input) {
  static const Rulebook kRulebook({}, {});
  const auto answer = [](const Review& review, Phase phase) {
    Inventory nothing(Inventory::Coverage::complete);
    return writeResponse(review, review.write ? judge(kRulebook, phase, *review.write, nothing) : Verdict());
  };
  const Review outline = readReview(PaddedText(input), kRulebook, 0);
  const Review whole = readReview(input);
  for (const Phase phase : {Phase::mutating, Phase::validating}) {
    const std::string response = answer(whole, phase);
    require(response == answer(outline, phase), "the outline gets the same answer");
    try {
      require(Document::parse(response).root()["response"]["uid"].text() == whole.uid, "the answer names the review");
    } catch (const InputError&) {
      require(false, "the answer is JSON");
    }
  }
}

}  // namespace ownerguard::fuzz
