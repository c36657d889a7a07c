/* The entries that stand in for a dat.conf on a machine that has none. */
#pragma once

#include "dat/conf/file.h"
#include "dat/conf/rdma_ports.h"

/* Whether DAT_DISCOVER asks for the machine's entries even though there is a file. */
bool conf_machine_is_wanted(void);

/* The customary names of each active port. Only a trial shows whether they work. */
void conf_machine_fabrics(const struct rdma_ports *ports, struct conf_visitor *visitor);
/* soft on loopback, as a fallback. */
void conf_machine_soft(struct conf_visitor *visitor);
