/* The entries that dat.conf names, and those that are discovered on the machine. They last as long as the process. */
#pragma once

#include "dat/static_entry.h"

/* Reads dat.conf if that has not been done. False if it must be tried again; no other call may be made then. */
bool static_registry_read(void);

/* Null for an unknown key. It looks at the machine's ports again if the key may be that of a new one. */
struct static_entry *static_registry_find(const DAT_PROVIDER_INFO *key);

typedef void entry_visitor(struct static_entry *entry, void *context);

/* Visits the entries for the active ports, and then soft. If there is a dat.conf, it does so only under DAT_DISCOVER=1.
 */
void static_registry_visit_machine(entry_visitor *visit, void *context);
void static_registry_visit_file(entry_visitor *visit, void *context);
