#include "test/providers/scm_ucm/rig/fake_port.h"

#include <arpa/inet.h>
#include <errno.h>
#include <net/if.h>
#include <stdatomic.h>

#include "test/providers/scm_ucm/rig/network.h"
#include "test/providers/scm_ucm/rig/records.h"
#include "test/support/cleanup.h"
#include "test/support/guest/fake_verbs.h"

enum {
	MAX_OPENS = 256,
};

static const struct fake_port *presented;
/* Only the main thread appends. */
static struct {
	const struct ibv_context *context;
	const struct fake_port *port;
} opens[MAX_OPENS];
static atomic_size_t open_count;
static atomic_bool spoils_datagram;
static struct ibv_cq *_Atomic last_send_cq;
static struct ibv_cq *_Atomic hidden_cq;

void assert_gid(union ibv_gid gid, const char *text)
{
	char actual[INET6_ADDRSTRLEN];

	assert_string_equal(inet_ntop(AF_INET6, gid.raw, actual, sizeof(actual)), text);
}

static bool hides_completions(const struct ibv_cq *cq)
{
	return cq == hidden_cq;
}

void hide_datagram_completions(bool hidden)
{
	hidden_cq = hidden ? last_send_cq : NULL;
}

static void opened(struct ibv_context *context)
{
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

static int key_read(struct ibv_context *context, uint8_t port_num, int index, __be16 *pkey)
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

static int addressing(struct ibv_context *context, struct ibv_ah_attr *path)
{
	const struct fake_port *port = port_of(context);
	const int error = path_error(port, path);

	if (port)
		*path = loopback_path(context);
	return error;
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
	static const struct verbs_hooks hooks = { opened,    port_read,	 gids_read,
						  modifying, sending,	 hides_completions,
						  key_read,  addressing, record_handle };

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
