/* This machine's RDMA ports, as sysfs shows them. Reading them needs no library and no right to a device. */
#pragma once

#include <net/if.h>
#include <stdbool.h>
#include <stddef.h>

#define RDMA_DEVICES_FOLDER "/sys/class/infiniband"

enum {
	RDMA_DEVICE_NAME_SIZE = 64,
	MAX_PORT_INTERFACES = 16,
};

enum link_layer {
	LINK_OTHER, /* Such as EFA and usNIC, which have no reliable connections. */
	LINK_INFINIBAND,
	LINK_ROCE,
	LINK_IWARP,
};

struct rdma_port {
	char device[RDMA_DEVICE_NAME_SIZE];
	unsigned long number;
	enum link_layer link;
	char state[16]; /* The kernel's word, such as DOWN or INIT. */
	bool is_active;
	size_t interface_count;
	char interfaces[MAX_PORT_INTERFACES][IF_NAMESIZE];
};

struct rdma_ports {
	struct rdma_port *all; /* In order of device and number. The caller frees it. */
	size_t count;
};

struct rdma_ports rdma_ports_read(const char *devices_folder);
bool rdma_port_has_interface(const struct rdma_port *port, const char *name);
