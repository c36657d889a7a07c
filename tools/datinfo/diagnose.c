#include "tools/datinfo/diagnose.h"

#include "dapl/util/log.h"

#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

/* Less than this holds a few queues and no buffers to speak of. */
enum {
	LEAST_LOCKED_MIB = 4
};

static const char *or_none(const struct listing *listing)
{
	return *listing->text ? listing->text : "none";
}

static void explain_absent_port(struct entry *entry, const struct rdma_ports *ports)
{
	const char *device = entry->device ? entry->device : "";
	struct listing devices = { 0 };
	struct listing numbers = { 0 };
	for (size_t i = 0; i < ports->count; i++) {
		const struct rdma_port *port = &ports->all[i];
		if (i == 0 || strcmp(port->device, port[-1].device) != 0)
			listing_add(&devices, "%s", port->device);
		if (strcmp(port->device, device) == 0)
			listing_add(&numbers, "%lu", port->number);
	}
	if (*numbers.text)
		entry_set_cause(entry, CAUSE_NO_PORT, text("no such port in \"%s\"", entry->line.parameters),
				text("write one of these in field 7: %s", numbers.text));
	else
		entry_set_cause(entry, CAUSE_NO_DEVICE, text("no device \"%s\"", device),
				text("write one of these in field 7: %s", devices.text));
}

static struct listing interfaces_for(enum provider provider, const struct rdma_ports *ports)
{
	struct listing names = { 0 };
	if (provider == PROVIDER_CMA) {
		for (size_t i = 0; i < ports->count; i++)
			for (size_t j = 0; j < ports->all[i].interface_count; j++)
				listing_add(&names, "%s", ports->all[i].interfaces[j]);
		return names;
	}
	struct if_nameindex *all = if_nameindex();
	for (const struct if_nameindex *next = all; next && next->if_name; next++)
		listing_add(&names, "%s", next->if_name);
	if (all)
		if_freenameindex(all);
	return names;
}

static void explain_interface(struct entry *entry, const struct rdma_ports *ports)
{
	const struct listing choices = interfaces_for(entry->provider, ports);
	char *remedy = *choices.text ? text("write one of these in field 7: %s", choices.text)
				     : text("no RDMA port has an interface: load ib_ipoib, or use scm or ucm");
	if (*entry->interface.name)
		entry_set_cause(entry, CAUSE_NO_RDMA, text("no RDMA port has the interface %s", entry->interface.name),
				remedy);
	else
		entry_set_cause(entry, CAUSE_NO_INTERFACE,
				text("\"%s\" is no interface, address or name of this host",
				     entry->device ? entry->device : ""),
				remedy);
}

static bool is_down(const char *interface)
{
	struct ifreq request = { 0 };
	snprintf(request.ifr_name, sizeof(request.ifr_name), "%s", interface);
	int socket_fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	if (socket_fd < 0)
		return false;
	bool is_known = ioctl(socket_fd, SIOCGIFFLAGS, &request) == 0;
	close(socket_fd);
	return is_known && !(request.ifr_flags & IFF_UP);
}

static void check_state(struct entry *entry)
{
	const struct rdma_port *port = entry->port;
	const char *interface = entry->interface.name;
	if (port && !port->is_active) {
		struct listing interfaces = { 0 };
		for (size_t i = 0; i < port->interface_count; i++)
			listing_add(&interfaces, "%s", port->interfaces[i]);
		char *remedy = strcmp(port->state, "INIT") == 0 ? text("start a subnet manager, such as opensm")
			       : port->link == LINK_INFINIBAND
				       ? text("check the cable and the switch")
				       : text("check the cable, and bring its interface up (%s)", or_none(&interfaces));
		entry_set_cause(entry, CAUSE_PORT_DOWN,
				text("port %lu of %s is %s", port->number, port->device, port->state), remedy);
	} else if (*interface && is_down(interface)) {
		entry_set_cause(entry, CAUSE_PORT_DOWN, text("%s is down", interface),
				text("run ip link set %s up", interface));
	} else if (*interface && !entry->address) {
		entry_set_cause(entry, CAUSE_NO_ADDRESS, text("%s has no IP address", interface),
				text("run ip address add ADDRESS/BITS dev %s", interface));
	}
}

/* Null if the kernel has made none. */
static char *device_file_of(const char *device)
{
	char *file = NULL;
	glob_t links = { 0 };
	glob("/sys/class/infiniband_verbs/uverbs*", 0, NULL, &links);
	for (size_t i = 0; i < links.gl_pathc && !file; i++) {
		char owner[RDMA_DEVICE_NAME_SIZE];
		char *path = text("%s/ibdev", links.gl_pathv[i]);
		FILE *attribute = fopen(path, "re");
		free(path);
		if (!attribute)
			continue;
		if (fscanf(attribute, "%63s", owner) == 1 && strcmp(owner, device) == 0)
			file = text("/dev/infiniband/%s", basename(links.gl_pathv[i]));
		fclose(attribute);
	}
	globfree(&links);
	return file;
}

static void check_file(struct entry *entry, const char *file, const char *module)
{
	/* Not access(): a container's device rules show only at the open. */
	FILE *opened = file ? fopen(file, "r+e") : NULL;
	if (opened)
		fclose(opened);
	else if (file && (errno == EACCES || errno == EPERM))
		entry_set_cause(entry, CAUSE_NO_PERMISSION, text("no permission to open %s", file),
				text("give it mode 0666, as rdma-core's udev rules do"));
	else if (!file || errno == ENOENT)
		entry_set_cause(entry, CAUSE_NO_DEVICE_FILE, text("%s is missing", file ? file : "the device file"),
				text("load %s, or pass /dev/infiniband to the container", module));
}

char *locked_memory_limit(void)
{
	struct rlimit limit;
	if (getrlimit(RLIMIT_MEMLOCK, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
		return text("unlimited");
	return text("%llu KiB", (unsigned long long)limit.rlim_cur / 1024);
}

/* The kernel holds a registration to the same rule as this lock, which a privileged process is exempt from. */
void diagnose_locked_memory(struct entry *entry)
{
	const size_t size = (size_t)LEAST_LOCKED_MIB << 20;
	void *memory = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (memory == MAP_FAILED)
		return;
	if (mlock2(memory, size, MLOCK_ONFAULT) != 0 && (errno == ENOMEM || errno == EPERM)) {
		char *limit = locked_memory_limit();
		entry_set_cause(entry, CAUSE_LOCKED_MEMORY, text("the locked-memory limit is only %s", limit),
				text("raise it with ulimit -l, limits.conf or the batch daemon's LimitMEMLOCK"));
		free(limit);
	}
	munmap(memory, size);
}

static void check_presence(struct entry *entry, const struct rdma_ports *ports)
{
	const bool is_soft = entry->provider == PROVIDER_SOFT;
	const bool is_by_device = entry->provider == PROVIDER_SCM || entry->provider == PROVIDER_UCM;
	if (!is_soft && ports->count == 0)
		entry_set_cause(entry, CAUSE_NO_DEVICE, text("this machine has no RDMA device"),
				text("load its driver, or use soft"));
	else if (is_by_device && !entry->port)
		explain_absent_port(entry, ports);
	else if (is_soft ? !*entry->interface.name : !entry->port)
		explain_interface(entry, ports);
	else if (!is_soft && entry->port->link == LINK_OTHER)
		entry_set_cause(entry, CAUSE_WRONG_FABRIC, text("%s has no reliable connections", entry->device),
				text("use soft"));
	else if (is_by_device && entry->port->link == LINK_IWARP)
		entry_set_cause(entry, CAUSE_WRONG_FABRIC, text("%s is an iWARP device", entry->device),
				text("use libdaplofa.so.2 with its interface"));
}

void diagnose(struct entry *entry, const struct rdma_ports *ports, bool has_answered)
{
	if (!has_answered && entry->provider != PROVIDER_OTHER)
		check_presence(entry, ports);
	if (!entry->cause)
		check_state(entry);
	if (!entry->cause && !has_answered && entry->port) {
		char *file = device_file_of(entry->device);
		check_file(entry, file, "ib_uverbs");
		free(file);
	}
	if (!entry->cause && entry->provider == PROVIDER_CMA)
		check_file(entry, "/dev/infiniband/rdma_cm", "rdma_ucm");
}
