#pragma once

#include <stdatomic.h>

/* Set once an adapter says that it has extensions. A provider built without them has no slot for them in its table. */
extern atomic_bool extensions_enabled;
