// What the features in this folder do around fork().
#pragma once

#include "support/lock.h"

namespace nanozone::objc {

void properties_at_fork(ForkPhase phase);
void monitors_at_fork(ForkPhase phase);

}  // namespace nanozone::objc
