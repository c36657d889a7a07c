#include "dat/conf/machine.h"

#include "dat/conf/providers.h"
#include "dat/util/log.h"

#include <stdarg.h>

__attribute__((format(printf, 4, 5))) static void offer(struct conf_visitor *visitor, enum provider provider,
							const char *parameters, const char *name_format, ...)
{
	struct conf_entry entry = {
		.key = { .dapl_version_major = DAT_VERSION_MAJOR, .dapl_version_minor = DAT_VERSION_MINOR },
		.is_default = true,
		.is_fallback = provider == PROVIDER_SOFT,
		.library = known_providers[provider].library,
		.parameters = parameters,
	};
	va_list arguments;
	va_start(arguments, name_format);
	vsnprintf(entry.key.ia_name, sizeof(entry.key.ia_name), name_format, arguments);
	va_end(arguments);
	visitor->entry(visitor, &entry);
}

static void offer_by_device(const struct rdma_port *port, struct conf_visitor *visitor)
{
	char parameters[RDMA_DEVICE_NAME_SIZE + 24];
	snprintf(parameters, sizeof(parameters), "%s %lu", port->device, port->number);
	offer(visitor, PROVIDER_SCM, parameters, "ofa-v2-%s-%lus", port->device, port->number);
	offer(visitor, PROVIDER_UCM, parameters, "ofa-v2-%s-%luu", port->device, port->number);
}

static void offer_by_interface(enum link_layer link, const char *interface, bool *has_iwarp,
			       struct conf_visitor *visitor)
{
	char parameters[IF_NAMESIZE + 2];
	snprintf(parameters, sizeof(parameters), "%s 0", interface);
	if (link == LINK_INFINIBAND)
		offer(visitor, PROVIDER_CMA, parameters, "ofa-v2-%s", interface);
	else if (link == LINK_ROCE)
		offer(visitor, PROVIDER_CMA, parameters, "ofa-v2-cma-roe-%s", interface);
	else if (*has_iwarp)
		offer(visitor, PROVIDER_CMA, parameters, "ofa-v2-iwarp-%s", interface);
	else
		offer(visitor, PROVIDER_CMA, parameters, "ofa-v2-iwarp");
	*has_iwarp |= link == LINK_IWARP;
}

void conf_machine_fabrics(const struct rdma_ports *ports, struct conf_visitor *visitor)
{
	bool has_iwarp = false;
	for (size_t i = 0; i < ports->count; i++) {
		const struct rdma_port *port = &ports->all[i];
		if (!port->is_active || port->link == LINK_OTHER)
			continue;
		if (port->link != LINK_IWARP)
			offer_by_device(port, visitor);
		for (size_t j = 0; j < port->interface_count; j++)
			offer_by_interface(port->link, port->interfaces[j], &has_iwarp, visitor);
	}
}

void conf_machine_soft(struct conf_visitor *visitor)
{
	offer(visitor, PROVIDER_SOFT, "lo 0", "soft");
}

bool conf_machine_is_wanted(void)
{
	return registry_setting("DAT_DISCOVER", 0) != 0;
}
