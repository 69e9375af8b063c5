
#include "server/webhook/review.h"

#include <algorithm>
#include <ctime>

#include "base/input_error.h"
#include "base/time.h"
#include "policies/load/policy_objects.h"

namespace ownerguard {
namespace {

void require(bool holds, std::string_view what) {
  if (!holds) {
    throw InputError(std::string(what));
  }
}

Operation readOperation(std::string_view name) {
  require(name == "CREATE" || name == "UPDATE" || name == "DELETE",
          "request.operation must be CREATE, UPDATE, DELETE or CONNECT");
  if (name == "CREATE") {
    return Operation::create;
  }
  return name == "UPDATE" ? Operation::update : Operation::remove;
}

Write readWrite(Value request) {
  const Value kind = request["kind"];
  const Value user = request["userInfo"];
  Write write{.operation = readOperation(request["operation"].text()),
              .kind = {kind["group"].string(), kind["kind"].string()},
              .version = kind["version"].string(),
              .resource = request["resource"]["resource"].string(),
              .subresource = request["subResource"].string(),
              .ns = request["namespace"].string(),
              .user = {user["username"].string(), user["groups"].strings(), user["uid"].string(), user["extra"]},
              .dryRun = request["dryRun"].boolean().value_or(false),
              .options = request["options"],
              .time = std::time(nullptr)};
  require(!write.kind.kind.empty(), "request.kind.kind is missing");
  if (write.subresource == "scale" && write.resource == "statefulsets" &&
      request["resource"]["group"].text() == kStatefulSetKind.group) {
    write.kind = kStatefulSetKind;
  }
  if (write.operation != Operation::remove) {
    write.object = request["object"];
    require(write.object.isMap(), "request.object must be an object");
    const Value references = write.object["metadata"]["ownerReferences"];
    require(!references.isSet() || (references.isList() && std::ranges::all_of(references.items(), &Value::isMap)),
            "request.object.metadata.ownerReferences must be a list of objects");
  }
  if (write.operation != Operation::create) {
    write.oldObject = request["oldObject"];
    require(write.oldObject.isMap() || write.operation == Operation::remove, "request.oldObject must be an object");
  }
  write.owners = readOwners(write.object);
  write.oldOwners = readOwners(write.oldObject);
  // The object's name is the better one: deleting a collection sends none in the request.
  write.name = write.subject()["metadata"]["name"].string();
  // For a Namespace, the request's namespace is its own name.
  if (write.kind == kNamespaceKind) {
    write.ns.clear();
  }
  return write;
}

bool readsAnyField(const BoundRule& bound) {
  return bound.rule->clause->need().on != Need::Write::none || !bound.rule->match.when.empty();
}

// A policy may read any field, but only of the objects that it selects.
bool needsWholeObjects(const Write& write, const Rulebook& rulebook) {
  const auto testsFields = [&](const Match& match) { return !match.when.empty() && match.hasKind(write.kind); };
  return write.operation == Operation::remove || isOwnKind(write.kind) || write.kind == kClaimKind ||
         write.kind == kVolumeKind || (write.kind == kStatefulSetKind && write.subresource != "status") ||
         std::ranges::any_of(rulebook.protectRules(),
                             [&](const BoundRule& bound) { return testsFields(bound.rule->match); }) ||
         std::ranges::any_of(rulebook.settings().exceptions, testsFields, &Exception::match) ||
         std::ranges::any_of(rulebook.rulesFor(write.kind).selecting(write.subject()), readsAnyField);
}

Review reviewIn(Document document) {
  Review review{std::move(document)};
  const Value root = review.document.root();
  require(root["apiVersion"].text() == "admission.k8s.io/v1", "apiVersion must be admission.k8s.io/v1");
  require(root["kind"].text() == "AdmissionReview", "kind must be AdmissionReview");
  const Value request = root["request"];
  require(request.isMap(), "request must be an object");
  review.uid = request["uid"].string();
  require(!review.uid.empty(), "request.uid is missing");
  if (request["operation"].text() != "CONNECT") {
    review.write = readWrite(request);
  }
  return review;
}

}  // namespace

Review readReview(std::string_view body) { return reviewIn(Document::parse(body)); }

Review readReview(const PaddedText& body, const Rulebook& rulebook, std::size_t largestReadWhole) {
  if (const auto trimmed = body.view().size() > largestReadWhole ? trimReview(body) : std::nullopt) {
    Review review = readReview(*trimmed);
    if (!review.write || !needsWholeObjects(*review.write, rulebook)) {
      return review;
    }
  }
  return reviewIn(Document::parse(body));
}

std::chrono::milliseconds lookupBudget(std::string_view timeout) {
  constexpr double kDefaultSeconds = 2;
  constexpr double kLongestSeconds = 30;
  // The API server rounds its timeout up, and has spent some of it on connecting and sending.
  constexpr double kShare = 0.7;
  const double seconds = std::min(secondsIn(timeout).value_or(kDefaultSeconds), kLongestSeconds);
  return std::chrono::round<std::chrono::milliseconds>(std::chrono::duration<double>(seconds * kShare));
}

}  // namespace ownerguard
