/* The entries that stand in for a dat.conf on a machine that has none. */
#pragma once

#include "dat/conf_file.h"
#include "dat/rdma_ports.h"

/* The customary names of each active port. Only a trial shows whether they work. */
void conf_machine_fabrics(const struct rdma_ports *ports, conf_consumer *consume);
void conf_machine_soft(conf_consumer *consume);
