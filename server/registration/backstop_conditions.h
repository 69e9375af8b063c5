#pragma once

#include "policies/engine/rulebook.h"
#include "server/registration/cel.h"

// The engine's idea of protection, in CEL, for the backstop. All but the last two read the stored object.
namespace ownerguard::backstop {

// The twin of isExempt and Trigger::deletion, except that it binds Kubernetes' own controllers, however they are named.
cel::Expression isJudged(const Scope& scope, const Exemption& alsoExempt = {}, const Exemption& exceptBy = {});
// Whether a fault is refused in the request's namespace.
cel::Expression isEnforced(const Decision& decision, const Settings& settings);

// The twins of the functions of these names.
cel::Expression isProtectedByLabel();
cel::Expression protects(const Match& match);

// A write that the repair of `protected` would have changed, had it been sent.
cel::Expression dropsLabel();
// A write that puts the label where nothing is judged.
cel::Expression labelsInVain(const Scope& scope);

}  // namespace ownerguard::backstop
