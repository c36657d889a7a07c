#include "tools/datinfo/examine.h"

#include "dat/trial.h"
#include "tools/datinfo/diagnose.h"
#include "tools/datinfo/provider_log.h"

#include <dat2/dat_ib_extensions.h>
#include <stdlib.h>
#include <string.h>

#define MORE_DETAIL "DAPL_DBG_TYPE=0x23 DAT_DBG_TYPE=0x3f shows more"

/* ucm's address holds the number of a queue pair that each open makes anew, so datinfo's would be of no use. */
static char *shown_address(const struct entry *entry, const DAT_SOCK_ADDR *address)
{
	if (entry->provider == PROVIDER_UCM || !address ||
	    (address->sa_family != AF_INET && address->sa_family != AF_INET6))
		return NULL;
	const union address copy = address_copy(address);
	char written[ADDRESS_TEXT_SIZE];
	return text("%s", address_text(&copy, written));
}

static const struct rdma_port *find_port(const struct rdma_ports *ports, const char *device, long number)
{
	for (size_t i = 0; i < ports->count; i++)
		if (strcmp(ports->all[i].device, device) == 0 && (long)ports->all[i].number == number)
			return &ports->all[i];
	return NULL;
}

static void set_port(struct entry *entry, const struct rdma_ports *ports, const char *device, long number)
{
	free(entry->device);
	entry->device = *device ? text("%s", device) : NULL;
	entry->port_number = number;
	entry->port = find_port(ports, device, number);
}

static void locate_by_device(struct entry *entry, const struct rdma_ports *ports)
{
	const char *parameters = entry->line.parameters;
	char *device = text("%.*s", (int)strcspn(parameters, " "), parameters);
	const char *rest = parameters + strlen(device);
	char *end;
	long number = strtol(rest, &end, 0);
	if (number == 0)
		number = end == rest && *rest ? -1 : 1;
	set_port(entry, ports, device, number);
	free(device);
}

static void locate_by_interface(struct entry *entry, const struct rdma_ports *ports)
{
	const char *parameters = entry->line.parameters;
	/* Like the provider, do not wait for a name server when there is no device anyway. */
	if ((entry->provider == PROVIDER_CMA && ports->count == 0) ||
	    interface_find(parameters, &entry->interface) != DAT_SUCCESS) {
		entry->device = *parameters ? text("%.*s", (int)strcspn(parameters, " "), parameters) : NULL;
		return;
	}
	entry->address = shown_address(entry, &entry->interface.address.any);
	entry->interface.name[strcspn(entry->interface.name, ":")] = '\0';
	entry->device = text("%s", entry->interface.name);
	for (size_t i = 0; i < ports->count && entry->provider == PROVIDER_CMA && !entry->port; i++)
		if (rdma_port_has_interface(&ports->all[i], entry->interface.name))
			set_port(entry, ports, ports->all[i].device, (long)ports->all[i].number);
}

/* The provider's answer replaces the device, port and address that were read from the parameters. */
static void take_answer(struct entry *entry, const struct rdma_ports *ports, const struct query *query)
{
	long number = entry->port_number;
	for (DAT_COUNT i = 0; i < query->provider.num_provider_specific_attr; i++) {
		const DAT_NAMED_ATTR *named = &query->provider.provider_specific_attr[i];
		if (named->name && named->value && strcmp(named->name, "DAT_IB_PORT_NUMBER") == 0)
			number = strtol(named->value, NULL, 10);
	}
	if (entry->provider != PROVIDER_SOFT)
		set_port(entry, ports, query->adapter.adapter_name, number);
	free(entry->address);
	entry->address = shown_address(entry, query->adapter.ia_address_ptr);
}

/* Another maker's provider need not have the query-only open. */
static void ask(struct entry *entry, const struct rdma_ports *ports, struct query *query)
{
	struct provider_log log;
	provider_log_begin(&log);
	DAT_RETURN status = dat_ib_open_query(entry->line.key.ia_name, &query->handle, DAT_IA_FIELD_ALL,
					      &query->adapter, DAT_PROVIDER_FIELD_ALL, &query->provider);
	provider_log_end(&log);
	if (status == DAT_SUCCESS)
		take_answer(entry, ports, query);
}

static bool has_opened(struct trial trial)
{
	return strcmp(trial.last_call, "dat_ia_open") != 0;
}

static void explain_call(struct entry *entry, const struct query *query, struct trial trial,
			 const struct provider_log *log)
{
	const char *type = "an unknown error";
	const char *subtype = "";
	dat_strerror(trial.status, &type, &subtype);
	char *problem = *log->cause ? text("%s", log->cause) : text("%s returns %s", trial.last_call, type);
	bool lacks_resources = query->handle && DAT_GET_TYPE(trial.status) == DAT_INSUFFICIENT_RESOURCES;
	if (log->is_error) {
		entry_set_cause(entry, has_opened(trial) ? CAUSE_NO_ENDPOINT : CAUSE_OTHER, problem, text(MORE_DETAIL));
	} else if (has_opened(trial) || lacks_resources) {
		entry_set_cause(entry, CAUSE_NO_ENDPOINT,
				text("the device cannot make the queues needed (%s)", problem),
				text("use another device, or soft"));
		free(problem);
	} else if (entry->port && DAT_GET_TYPE(trial.status) == DAT_PROVIDER_NOT_FOUND) {
		entry_set_cause(entry, CAUSE_OTHER, problem,
				text("check with ibv_devinfo that the device's driver for libibverbs is installed"));
	} else {
		entry_set_cause(entry, CAUSE_OTHER, problem, text(MORE_DETAIL));
	}
}

void examine(struct entry *entry, const struct rdma_ports *ports, struct query *query)
{
	if (entry->provider == PROVIDER_SCM || entry->provider == PROVIDER_UCM)
		locate_by_device(entry, ports);
	else if (entry->provider != PROVIDER_OTHER)
		locate_by_interface(entry, ports);
	if (entry->cause)
		return;

	/* The trial comes first: DAPL 2.1.10's providers cannot open an adapter that is being queried. */
	struct provider_log log;
	provider_log_begin(&log);
	const struct trial trial = trial_run(entry->line.key.ia_name);
	provider_log_end(&log);
	if (DAT_GET_TYPE(trial.status) != DAT_PROVIDER_NOT_FOUND)
		ask(entry, ports, query);

	diagnose(entry, ports, has_opened(trial) || query->handle);
	/* A low limit is worth knowing even if the trial passed, but must not hide the provider's own cause. */
	if (!entry->cause && entry->port && (!log.is_error || strstr(log.cause, "ulimit -l")))
		diagnose_locked_memory(entry);
	if (!entry->cause && trial.status != DAT_SUCCESS)
		explain_call(entry, query, trial, &log);
	else if (!entry->cause && log.is_error)
		fprintf(stderr, "%s: %s\n", entry->line.key.ia_name, log.cause);
}

void query_close(const struct query *query)
{
	if (query->handle)
		dat_ib_close_query(query->handle);
}
