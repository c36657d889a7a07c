#include "test/support/guest/fake_verbs.h"

#include <errno.h>
#include <fcntl.h>
#include <ifaddrs.h>
#include <net/ethernet.h>
#include <netpacket/packet.h>
#include <rdma/rdma_cma.h>
#include <stdatomic.h>
#include <unistd.h>

#include "test/support/check.h"
#include "test/support/cleanup.h"
#include "test/support/guest/checked/checked.h"

#define RDMACM(function) REAL("librdmacm.so.1", function)

enum {
	IPOIB_ADDRESS_SIZE = 20
};

static const uint8_t link_address[IPOIB_ADDRESS_SIZE] = { 0x80, 0,    2, 8, 0xfe, 0x80, [12] = 0x0c,
							  0x42, 0xa1, 3, 0, 7,	  6,	5 };
static const char faked_device[] = "rxe0";
static const char faked_interface[] = "eth0";

const struct profile *usual_profile;
struct ibv_context_ops real_ops;

static struct fake_verbs state;
static atomic_size_t handles_alive;
static bool is_faking;
static int (*real_query_port)(struct ibv_context *, uint8_t, struct ibv_port_attr *, size_t);
static struct ibv_context *diverted;
static int real_async_fd;
static int event_pipe[2];

static bool stop_faking(void *unused)
{
	(void)unused;
	if (state.injects_events) {
		close(event_pipe[0]);
		close(event_pipe[1]);
	}
	state = (struct fake_verbs){ 0 };
	is_faking = false;
	return true;
}

struct fake_verbs *fake_verbs(void)
{
	if (!is_faking) {
		stop_faking(NULL);
		defer(RELEASE_MEMORY, stop_faking, NULL);
		is_faking = true;
	}
	return &state;
}

static const struct profile *present_profile(void)
{
	return state.profile ? state.profile : usual_profile;
}

/* Link layers */

static bool is_faked(struct ibv_device *device)
{
	return strcmp(ibv_get_device_name(device), faked_device) == 0;
}

static int query_port(struct ibv_context *context, uint8_t port, struct ibv_port_attr *attr, size_t size)
{
	const int error = real_query_port(context, port, attr, size);

	if (state.link == INFINIBAND_LINK)
		attr->link_layer = IBV_LINK_LAYER_INFINIBAND;
	adjust_port(context, attr);
	if (state.hooks)
		state.hooks->port_read(context, attr);
	return error;
}

/* Neither link layer's entries name an interface. */
ssize_t _ibv_query_gid_table(struct ibv_context *context, struct ibv_gid_entry *entries, size_t max_entries,
			     uint32_t flags, size_t entry_size)
{
	const ssize_t count = VERBS(_ibv_query_gid_table)(context, entries, max_entries, flags, entry_size);

	if (state.hooks)
		return state.hooks->gids_read(context, entries, max_entries, count);
	if (state.link == REAL_LINK || count < 1 || !is_faked(context->device))
		return count;
	entries[0] = (struct ibv_gid_entry){ .port_num = 1, .gid_type = IBV_GID_TYPE_IB };
	if (state.link == INFINIBAND_LINK)
		memcpy(entries[0].gid.raw, link_address + 4, sizeof(entries[0].gid));
	else
		memcpy(entries[0].gid.raw, link_address, ETH_ALEN);
	return 1;
}

int ibv_query_pkey(struct ibv_context *context, uint8_t port_num, int index, __be16 *pkey)
{
	return (state.hooks ? state.hooks->key_read : VERBS(ibv_query_pkey))(context, port_num, index, pkey);
}

int getifaddrs(struct ifaddrs **ifap)
{
	const int result = REAL("libc.so.6", getifaddrs)(ifap);

	for (const struct ifaddrs *entry = result ? NULL : *ifap; entry && state.link; entry = entry->ifa_next) {
		struct sockaddr_ll *link = (struct sockaddr_ll *)entry->ifa_addr;

		if (!link || link->sll_family != AF_PACKET || strcmp(entry->ifa_name, faked_interface) != 0)
			continue;
		link->sll_halen = state.link == INFINIBAND_LINK ? IPOIB_ADDRESS_SIZE : ETH_ALEN;
		memcpy((char *)link + offsetof(struct sockaddr_ll, sll_addr), link_address, link->sll_halen);
	}
	return result;
}

/* Posts and polls */

static int post_send(struct ibv_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **refused)
{
	state.last_request = *wr;
	if (state.hooks)
		state.hooks->sending(qp, wr);
	errno = 0;
	return state.post_error ? state.post_error : checked_post_send(qp, wr, refused);
}

static int post_recv(struct ibv_qp *qp, struct ibv_recv_wr *wr, struct ibv_recv_wr **refused)
{
	errno = 0;
	return state.post_error ? state.post_error : checked_post_recv(qp, wr, refused);
}

static int poll_cq(struct ibv_cq *cq, int count, struct ibv_wc *completions)
{
	return state.hooks && state.hooks->hides_completions(cq) ? 0 : checked_poll_cq(cq, count, completions);
}

/* Abilities */

int ibv_query_device(struct ibv_context *context, struct ibv_device_attr *device_attr)
{
	const int error = checked_query_device(context, device_attr);

	if (state.has_guid_of_its_own)
		device_attr->node_guid = ~device_attr->node_guid;
	return error;
}

/* Device events */

/* The adapter watches the pipe. Verbs needs its own descriptor back before it makes a queue. */
static void divert_events(struct ibv_context *context)
{
	require(!diverted && pipe2(event_pipe, O_CLOEXEC) == 0);
	diverted = context;
	real_async_fd = context->async_fd;
	context->async_fd = event_pipe[0];
}

static void end_diversion(void)
{
	if (diverted)
		diverted->async_fd = real_async_fd;
	diverted = NULL;
}

void inject_event(struct ibv_async_event event)
{
	require(write(event_pipe[1], &event, sizeof(event)) == sizeof(event));
}

int ibv_get_async_event(struct ibv_context *context, struct ibv_async_event *event)
{
	if (!state.injects_events)
		return checked_get_async_event(context, event);
	return read(event_pipe[0], event, sizeof(*event)) == sizeof(*event) ? 0 : -1;
}

void ibv_ack_async_event(struct ibv_async_event *event)
{
	if (!state.injects_events)
		VERBS(ibv_ack_async_event)(event);
}

static void take_over_operations(struct ibv_context *context)
{
	real_ops = context->ops;
	context->ops.post_send = post_send;
	context->ops.post_recv = post_recv;
	context->ops.post_srq_recv = checked_post_srq_recv;
	context->ops.poll_cq = poll_cq;
	context->ops.alloc_mw = checked_alloc_mw;
	context->ops.bind_mw = checked_bind_mw;
	real_query_port = verbs_get_ctx(context)->query_port;
	verbs_get_ctx(context)->query_port = query_port;
}

/* librdmacm's own context must stay real. */
struct ibv_context *ibv_open_device(struct ibv_device *device)
{
	struct ibv_context *context = VERBS(ibv_open_device)(device);
	const struct profile *profile = present_profile();
	Dl_info caller;

	if (!context || (dladdr(__builtin_return_address(0), &caller) && strstr(caller.dli_fname, "librdmacm")))
		return context;
	if (profile)
		impose_profile(context, profile);
	if (profile || is_faked(device))
		take_over_operations(context);
	if (!is_faked(device))
		return context;
	device->transport_type = state.link == IWARP_LINK ? IBV_TRANSPORT_IWARP : IBV_TRANSPORT_IB;
	if (state.hooks)
		state.hooks->opened(context);
	if (state.injects_events)
		divert_events(context);
	return context;
}

/* Resources */

static bool is_refused(void)
{
	state.resources_asked++;
	if (!state.calls_to_failure || --state.calls_to_failure)
		return false;
	errno = ENOMEM;
	return true;
}

struct ibv_pd *ibv_alloc_pd(struct ibv_context *context)
{
	return is_refused() ? NULL : VERBS(ibv_alloc_pd)(context);
}

struct ibv_mr *ibv_reg_mr_iova2(struct ibv_pd *pd, void *addr, size_t length, uint64_t iova, unsigned int access)
{
	return is_refused() ? NULL : checked_reg_mr(pd, addr, length, iova, access);
}

struct ibv_comp_channel *ibv_create_comp_channel(struct ibv_context *context)
{
	end_diversion();
	return is_refused() ? NULL : VERBS(ibv_create_comp_channel)(context);
}

struct ibv_cq *ibv_create_cq(struct ibv_context *context, int cqe, void *cq_context, struct ibv_comp_channel *channel,
			     int comp_vector)
{
	return is_refused() ? NULL : checked_create_cq(context, cqe, cq_context, channel, comp_vector);
}

struct ibv_qp *ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *qp_init_attr)
{
	state.last_qp = is_refused() ? NULL : checked_create_qp(pd, qp_init_attr);
	return state.last_qp;
}

int ibv_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int attr_mask)
{
	struct ibv_qp_attr passed_on = *attr;

	if (attr->qp_state == IBV_QPS_INIT)
		__atomic_fetch_add(&state.moves_to_init, 1, __ATOMIC_RELAXED);
	if (attr->qp_state == IBV_QPS_RTR)
		state.last_rtr = *attr;
	if (attr->qp_state == IBV_QPS_RTS)
		state.last_rts = *attr;

	const int error = state.hooks ? state.hooks->modifying(qp, &passed_on, attr_mask) : 0;

	if (error)
		errno = error;
	return error ? error : checked_modify_qp(qp, &passed_on, attr_mask);
}

struct ibv_ah *ibv_create_ah(struct ibv_pd *pd, struct ibv_ah_attr *attr)
{
	struct ibv_ah_attr path = *attr;

	errno = state.hooks ? state.hooks->addressing(pd->context, &path) : 0;

	struct ibv_ah *handle = errno ? NULL : checked_create_ah(pd, &path);

	if (handle && state.hooks)
		state.hooks->addressed(handle, attr);
	handles_alive += handle != NULL;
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

struct rdma_event_channel *rdma_create_event_channel(void)
{
	return is_refused() ? NULL : RDMACM(rdma_create_event_channel)();
}

int rdma_create_id(struct rdma_event_channel *channel, struct rdma_cm_id **id, void *context, enum rdma_port_space ps)
{
	return is_refused() ? -1 : RDMACM(rdma_create_id)(channel, id, context, ps);
}

int rdma_bind_addr(struct rdma_cm_id *id, struct sockaddr *addr)
{
	return is_refused() ? -1 : RDMACM(rdma_bind_addr)(id, addr);
}

int rdma_connect(struct rdma_cm_id *id, struct rdma_conn_param *conn_param)
{
	check_read_depths(present_profile(), conn_param);
	if (state.connecting)
		state.connecting(id, conn_param);
	return RDMACM(rdma_connect)(id, conn_param);
}

int rdma_destroy_id(struct rdma_cm_id *id)
{
	if (state.destroying_id)
		state.destroying_id(id);
	return RDMACM(rdma_destroy_id)(id);
}

/* Calls that only the checking layer looks at */

int ibv_close_device(struct ibv_context *context)
{
	return checked_close_device(context);
}

int ibv_dereg_mr(struct ibv_mr *mr)
{
	return checked_dereg_mr(mr);
}

int ibv_resize_cq(struct ibv_cq *cq, int cqe)
{
	return checked_resize_cq(cq, cqe);
}

int ibv_destroy_cq(struct ibv_cq *cq)
{
	return checked_destroy_cq(cq);
}

int ibv_destroy_qp(struct ibv_qp *qp)
{
	return checked_destroy_qp(qp);
}

struct ibv_srq *ibv_create_srq(struct ibv_pd *pd, struct ibv_srq_init_attr *srq_init_attr)
{
	return checked_create_srq(pd, srq_init_attr);
}

int ibv_modify_srq(struct ibv_srq *srq, struct ibv_srq_attr *srq_attr, int srq_attr_mask)
{
	return checked_modify_srq(srq, srq_attr, srq_attr_mask);
}

int ibv_destroy_srq(struct ibv_srq *srq)
{
	return checked_destroy_srq(srq);
}

int rdma_accept(struct rdma_cm_id *id, struct rdma_conn_param *conn_param)
{
	check_read_depths(present_profile(), conn_param);
	return RDMACM(rdma_accept)(id, conn_param);
}
