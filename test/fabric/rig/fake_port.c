#include "test/fabric/rig/fake_port.h"

#include <arpa/inet.h>
#include <errno.h>
#include <net/if.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "test/fabric/rig/network.h"
#include "test/fabric/rig/records.h"
#include "test/guest/fake_verbs.h"
#include "test/support/cleanup.h"

enum {
	MAX_OPENS = 256,
	MAX_REAL_GIDS = 16,
};

static const struct fake_port *presented;
/* Only the main thread appends. */
static struct {
	const struct ibv_context *context;
	const struct fake_port *port;
} opens[MAX_OPENS];
static atomic_size_t open_count;
static atomic_bool spoils_datagram;
static atomic_size_t handles_alive;
static struct ibv_cq *_Atomic last_send_cq;
static struct ibv_cq *_Atomic hidden_cq;
static int (*real_poll_cq)(struct ibv_cq *cq, int count, struct ibv_wc *completions);

union ibv_gid gid_from(const char *text)
{
	union ibv_gid gid;

	if (inet_pton(AF_INET6, text, gid.raw) != 1)
		abort();
	return gid;
}

void assert_gid(union ibv_gid gid, const char *text)
{
	char actual[INET6_ADDRSTRLEN];

	assert_string_equal(inet_ntop(AF_INET6, gid.raw, actual, sizeof(actual)), text);
}

struct ibv_ah_attr loopback_path(struct ibv_context *context)
{
	struct ibv_ah_attr path = { .is_global = 1, .port_num = 1, .grh = { gid_from(HOST_GID), .hop_limit = 1 } };
	struct ibv_gid_entry entries[MAX_REAL_GIDS];
	const ssize_t count = VERBS(_ibv_query_gid_table)(context, entries, MAX_REAL_GIDS, 0, sizeof(entries[0]));

	for (ssize_t i = 0; i < count; i++)
		if (memcmp(entries[i].gid.raw, path.grh.dgid.raw, sizeof(path.grh.dgid.raw)) == 0)
			path.grh.sgid_index = (uint8_t)entries[i].gid_index;
	return path;
}

static int poll_cq(struct ibv_cq *cq, int count, struct ibv_wc *completions)
{
	return cq == hidden_cq ? 0 : real_poll_cq(cq, count, completions);
}

void hide_datagram_completions(bool hidden)
{
	hidden_cq = hidden ? last_send_cq : NULL;
}

static void opened(struct ibv_context *context)
{
	real_poll_cq = context->ops.poll_cq;
	context->ops.poll_cq = poll_cq;
	require(open_count < MAX_OPENS);
	opens[open_count].context = context;
	opens[open_count].port = presented;
	open_count++;
}

static const struct fake_port *port_of(const struct ibv_context *context)
{
	for (size_t i = open_count; i-- > 0;)
		if (opens[i].context == context)
			return opens[i].port;
	return NULL;
}

static void port_read(struct ibv_context *context, struct ibv_port_attr *attr)
{
	const struct fake_port *port = port_of(context);

	if (!port)
		return;
	if (port->lid) {
		attr->link_layer = IBV_LINK_LAYER_INFINIBAND;
		attr->flags &= (uint8_t)~IBV_QPF_GRH_REQUIRED;
		attr->lid = port->lid;
		attr->lmc = port->lmc;
	}
	if (port->mtu)
		attr->active_mtu = port->mtu;
	if (port->key_count)
		attr->pkey_tbl_len = port->key_count;
}

static ssize_t gids_read(struct ibv_context *context, struct ibv_gid_entry *entries, size_t room, ssize_t real_count)
{
	const struct fake_port *port = port_of(context);
	size_t count = 0;

	if (!port || !port->gids[0].text)
		return real_count;
	for (; count < COUNT_OF(port->gids) && port->gids[count].text; count++) {
		const struct fake_gid *gid = &port->gids[count];

		if (count == room)
			return -EINVAL;
		entries[count] = (struct ibv_gid_entry){
			.gid = gid_from(gid->text),
			.gid_index = gid->index,
			.port_num = 1,
			.gid_type = gid->type,
			.ndev_ifindex = port->lid ? 0 : if_nametoindex(gid->interface ? gid->interface : "eth0"),
		};
	}
	return (ssize_t)count;
}

int ibv_query_pkey(struct ibv_context *context, uint8_t port_num, int index, __be16 *pkey)
{
	const struct fake_port *port = port_of(context);

	if (!port || !port->key_count)
		return VERBS(ibv_query_pkey)(context, port_num, index, pkey);
	if (index >= port->key_count)
		return -1;
	*pkey = htons(port->keys[index]);
	return 0;
}

static bool is_gid(union ibv_gid gid, const char *text)
{
	const union ibv_gid named = gid_from(text);

	return memcmp(gid.raw, named.raw, sizeof(gid.raw)) == 0;
}

static int path_error(const struct fake_port *port, const struct ibv_ah_attr *path)
{
	return port && port->unroutable && is_gid(path->grh.dgid, port->unroutable) ? ENETUNREACH : look_up(path);
}

static int modifying(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask)
{
	const struct fake_port *port = port_of(qp->context);
	const int error = mask & IBV_QP_AV ? path_error(port, &attr->ah_attr) : 0;

	if (error)
		return error;
	record_qp(qp, attr, mask);
	if (!port)
		return 0;
	attr->pkey_index = 0;
	if (mask & IBV_QP_AV)
		attr->ah_attr = loopback_path(qp->context);
	return 0;
}

struct ibv_ah *ibv_create_ah(struct ibv_pd *pd, struct ibv_ah_attr *attr)
{
	const struct fake_port *port = port_of(pd->context);

	errno = path_error(port, attr);
	if (errno)
		return NULL;

	struct ibv_ah_attr path = port ? loopback_path(pd->context) : *attr;
	struct ibv_ah *handle = VERBS(ibv_create_ah)(pd, &path);

	if (handle) {
		record_handle(handle, attr);
		handles_alive++;
	}
	return handle;
}

int ibv_destroy_ah(struct ibv_ah *ah)
{
	handles_alive--;
	return VERBS(ibv_destroy_ah)(ah);
}

size_t address_handles_alive(void)
{
	return handles_alive;
}

static void sending(struct ibv_qp *qp, const struct ibv_send_wr *request)
{
	if (qp->qp_type != IBV_QPT_UD)
		return;
	last_send_cq = qp->send_cq;
	record_datagram(qp, request->wr.ud.ah);
	if (atomic_exchange(&spoils_datagram, false))
		request->sg_list->lkey ^= 1;
}

void spoil_next_datagram(void)
{
	spoils_datagram = true;
}

static bool forget_ports(void *unused)
{
	(void)unused;
	withdraw_port();
	open_count = 0;
	spoils_datagram = false;
	hidden_cq = NULL;
	clear_records();
	return true;
}

void start_fake_ports(void)
{
	static const struct verbs_hooks hooks = { opened, port_read, gids_read, modifying, sending };

	fake_verbs()->hooks = &hooks;
	defer(RELEASE_MEMORY, forget_ports, NULL);
}

struct fake_port *present_port(struct fake_port port)
{
	struct fake_port *copy = scratch(sizeof(*copy));

	*copy = port;
	presented = copy;
	return copy;
}

void withdraw_port(void)
{
	presented = NULL;
}

struct side *open_side_with(struct fake_port port)
{
	present_port(port);
	return open_side();
}
