/* The entries that stand in for a dat.conf on a machine that has none. */
#pragma once

#include "dat/conf_file.h"
#include "dat/rdma_ports.h"

#define CMA_LIBRARY "libdaplofa.so.2"
#define SCM_LIBRARY "libdaploscm.so.2"
#define UCM_LIBRARY "libdaploucm.so.2"
#define SOFT_LIBRARY "libdaplosoft.so.2"

/* The customary names of each active port. Only a trial shows whether they work. */
void conf_machine_fabrics(const struct rdma_ports *ports, conf_consumer *consume);
void conf_machine_soft(conf_consumer *consume);
