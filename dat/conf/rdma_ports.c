#include "dat/conf/rdma_ports.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
	/* A GID table has holes, but also a thousand unused entries at its end. */
	LONGEST_GID_HOLE = 32,
	NODE_CHANNEL_ADAPTER = 1,
	NODE_IWARP = 4,
};

struct line {
	char text[32];
};

/* Empty if the file cannot be read. */
__attribute__((format(printf, 2, 3))) static struct line first_line(int folder, const char *path_format, ...)
{
	char path[PATH_MAX];
	va_list arguments;
	va_start(arguments, path_format);
	vsnprintf(path, sizeof(path), path_format, arguments);
	va_end(arguments);

	struct line line = { "" };
	int file = openat(folder, path, O_RDONLY | O_CLOEXEC);
	if (file < 0)
		return line;
	if (read(file, line.text, sizeof(line.text) - 1) > 0)
		line.text[strcspn(line.text, "\n")] = '\0';
	close(file);
	return line;
}

static unsigned long number_in(struct line line)
{
	return strtoul(line.text, NULL, 10);
}

static int is_visible(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

/* Calls visit for each name in a folder, with mlx5_2 before mlx5_10. */
static void for_each_name(int parent, const char *path, void (*visit)(int folder, const char *name, void *context),
			  void *context)
{
	int folder = openat(parent, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (folder < 0)
		return;
	struct dirent **names = NULL;
	int count = scandirat(folder, ".", &names, is_visible, versionsort);
	for (int i = 0; i < count; i++) {
		visit(folder, names[i]->d_name, context);
		free(names[i]);
	}
	free(names);
	close(folder);
}

bool rdma_port_has_interface(const struct rdma_port *port, const char *name)
{
	for (size_t i = 0; i < port->interface_count; i++)
		if (strcmp(port->interfaces[i], name) == 0)
			return true;
	return false;
}

static void add_interface(struct rdma_port *port, const char *name)
{
	size_t size = strlen(name) + 1;
	if (size <= IF_NAMESIZE && port->interface_count < MAX_PORT_INTERFACES && !rdma_port_has_interface(port, name))
		memcpy(port->interfaces[port->interface_count++], name, size);
}

static void add_interfaces_of_gids(struct rdma_port *port, int ports_folder)
{
	for (unsigned int index = 0, hole = 0; hole < LONGEST_GID_HOLE; index++) {
		struct line name = first_line(ports_folder, "%lu/gid_attrs/ndevs/%u", port->number, index);
		hole = *name.text ? 0 : hole + 1;
		if (*name.text)
			add_interface(port, name.text);
	}
}

static void add_interface_if_on_port(int interfaces_folder, const char *name, void *context)
{
	struct rdma_port *port = context;
	if (number_in(first_line(interfaces_folder, "%s/dev_port", name)) + 1 == port->number)
		add_interface(port, name);
}

static enum link_layer link_of(int ports_folder, const char *number)
{
	unsigned long node_type = number_in(first_line(ports_folder, "../node_type"));
	struct line layer = first_line(ports_folder, "%s/link_layer", number);
	if (node_type != NODE_CHANNEL_ADAPTER)
		return node_type == NODE_IWARP ? LINK_IWARP : LINK_OTHER;
	return strcmp(layer.text, "Ethernet") == 0 ? LINK_ROCE : LINK_INFINIBAND;
}

struct scan {
	struct rdma_ports ports;
	const char *device;
};

static void add_port(int ports_folder, const char *number, void *context)
{
	struct scan *scan = context;
	struct rdma_port *all = reallocarray(scan->ports.all, scan->ports.count + 1, sizeof(*all));
	if (!all)
		return;
	scan->ports.all = all;

	struct rdma_port *port = &all[scan->ports.count++];
	*port = (struct rdma_port){ .number = strtoul(number, NULL, 10), .link = link_of(ports_folder, number) };
	snprintf(port->device, sizeof(port->device), "%s", scan->device);
	struct line state = first_line(ports_folder, "%s/state", number); /* "4: ACTIVE" */
	sscanf(state.text, "%*s %15s", port->state);
	/* An iWARP port stays in INIT if its addresses are on a VLAN or a bond. */
	port->is_active =
		strcmp(port->state, "ACTIVE") == 0 || (port->link == LINK_IWARP && strcmp(port->state, "INIT") == 0);

	/* Ethernet names its interfaces in the GID table, with their VLANs and bonds. IPoIB's are under the device. */
	add_interfaces_of_gids(port, ports_folder);
	if (port->interface_count == 0)
		for_each_name(ports_folder, "../device/net", add_interface_if_on_port, port);
}

static void add_device(int devices_folder, const char *name, void *context)
{
	struct scan *scan = context;
	char ports_path[PATH_MAX];
	snprintf(ports_path, sizeof(ports_path), "%s/ports", name);
	scan->device = name;
	for_each_name(devices_folder, ports_path, add_port, scan);
}

struct rdma_ports rdma_ports_read(const char *devices_folder)
{
	struct scan scan = { 0 };
	for_each_name(AT_FDCWD, devices_folder, add_device, &scan);
	return scan.ports;
}
