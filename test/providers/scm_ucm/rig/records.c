#include "test/providers/scm_ucm/rig/records.h"

#include <pthread.h>
#include <stdlib.h>

#include "test/support/guest/fake_verbs.h"

enum {
	MAX_RECORDS = 4096
};

struct handle_record {
	const struct ibv_ah *handle;
	struct ibv_ah_attr path;
};

/* Progress threads write too. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct qp_record qps[MAX_RECORDS];
static struct handle_record handles[MAX_RECORDS];
static size_t qp_count, handle_count;

void clear_records(void)
{
	qp_count = handle_count = 0;
}

static size_t next_index(size_t *count)
{
	if (*count == MAX_RECORDS)
		abort();
	return (*count)++;
}

/* The newest, since numbers and addresses are used again. */
static struct qp_record *find_qp(uint32_t number, const void *owner)
{
	for (size_t i = qp_count; i-- > 0;)
		if (owner ? qps[i].owner == owner : qps[i].number == number)
			return &qps[i];
	return NULL;
}

static void merge(struct ibv_qp_attr *known, const struct ibv_qp_attr *attr, int mask)
{
#define FIELD(bit, name)                                                                                               \
	{                                                                                                              \
		IBV_QP_##bit, offsetof(struct ibv_qp_attr, name), sizeof(attr->name)                                   \
	}
	static const struct {
		int bit;
		size_t offset, size;
	} fields[] = {
		FIELD(STATE, qp_state),
		FIELD(ACCESS_FLAGS, qp_access_flags),
		FIELD(PKEY_INDEX, pkey_index),
		FIELD(QKEY, qkey),
		FIELD(AV, ah_attr),
		FIELD(PATH_MTU, path_mtu),
		FIELD(TIMEOUT, timeout),
		FIELD(RETRY_CNT, retry_cnt),
		FIELD(RNR_RETRY, rnr_retry),
		FIELD(MIN_RNR_TIMER, min_rnr_timer),
		FIELD(RQ_PSN, rq_psn),
		FIELD(SQ_PSN, sq_psn),
		FIELD(MAX_QP_RD_ATOMIC, max_rd_atomic),
		FIELD(MAX_DEST_RD_ATOMIC, max_dest_rd_atomic),
		FIELD(DEST_QPN, dest_qp_num),
	};
#undef FIELD

	for (size_t i = 0; i < COUNT_OF(fields); i++)
		if (mask & fields[i].bit)
			memcpy((char *)known + fields[i].offset, (const char *)attr + fields[i].offset, fields[i].size);
}

void record_qp(const struct ibv_qp *qp, const struct ibv_qp_attr *attr, int mask)
{
	pthread_mutex_lock(&lock);

	struct qp_record *record = find_qp(qp->qp_num, NULL);

	if (!record || qp->state == IBV_QPS_RESET) {
		record = &qps[next_index(&qp_count)];
		*record = (struct qp_record){ .number = qp->qp_num };
	}
	merge(&record->attr, attr, mask);
	pthread_mutex_unlock(&lock);
}

void record_handle(const struct ibv_ah *handle, const struct ibv_ah_attr *path)
{
	pthread_mutex_lock(&lock);
	handles[next_index(&handle_count)] = (struct handle_record){ handle, *path };
	pthread_mutex_unlock(&lock);
}

size_t address_handles_made(void)
{
	pthread_mutex_lock(&lock);

	const size_t count = handle_count;

	pthread_mutex_unlock(&lock);
	return count;
}

void record_datagram(const struct ibv_qp *qp, const struct ibv_ah *handle)
{
	pthread_mutex_lock(&lock);

	struct qp_record *record = find_qp(qp->qp_num, NULL);

	for (size_t i = 0; record && i < handle_count; i++)
		if (handles[i].handle == handle)
			record->attr.ah_attr = handles[i].path;
	pthread_mutex_unlock(&lock);
}

static struct qp_record copy_of(uint32_t number, const void *owner)
{
	pthread_mutex_lock(&lock);

	const struct qp_record *record = find_qp(number, owner);
	const struct qp_record copy = record ? *record : (struct qp_record){ 0 };

	pthread_mutex_unlock(&lock);
	require(record != NULL);
	return copy;
}

/* Only the call that makes both can tell which QP is an endpoint's. */
DAT_RETURN dat_ep_create(DAT_IA_HANDLE ia_handle, DAT_PZ_HANDLE pz_handle, DAT_EVD_HANDLE recv_evd_handle,
			 DAT_EVD_HANDLE request_evd_handle, DAT_EVD_HANDLE connect_evd_handle, const DAT_EP_ATTR *attr,
			 DAT_EP_HANDLE *ep_handle)
{
	const DAT_RETURN status = REAL("libdat2.so.2", dat_ep_create)(
		ia_handle, pz_handle, recv_evd_handle, request_evd_handle, connect_evd_handle, attr, ep_handle);

	pthread_mutex_lock(&lock);
	if (status == DAT_SUCCESS && qp_count)
		qps[qp_count - 1].owner = *ep_handle;
	pthread_mutex_unlock(&lock);
	return status;
}

struct qp_record qp_of(const struct side *side)
{
	return copy_of(0, side->ep);
}

struct qp_record qp_numbered(uint32_t number)
{
	return copy_of(number, NULL);
}

struct ibv_ah_attr path_of(const struct side *side)
{
	return qp_of(side).attr.ah_attr;
}
