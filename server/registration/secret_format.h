#pragma once

#include "base/json.h"
#include "certs/rotation.h"

// A keyring as the `data` of a Secret. Format 1 has the keys `format`, tls.crt, tls.key and ca.crt, and during a
// rotation the last three again with the prefix `next.`.
namespace ownerguard {

// Any TLS Secret reads as a keyring too.
certs::Keyring readKeyring(Value data);

// Whether it is empty, or in the format that this version writes.
bool isOursToWrite(Value data);

// As part of a merge patch.
Json keyringPatch(const certs::Keyring& keyring);

}  // namespace ownerguard
