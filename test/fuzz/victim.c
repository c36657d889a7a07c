#include "test/fuzz/victim.h"

#include "dapl/provider/cm.h"

#include <sanitizer/asan_interface.h>
#include <sys/param.h>
#include <unistd.h>

enum {
	DEPTH = 8,
	OPEN_SIZE = 160 * 1024,
	MARGIN = 4096,
	MAX_MOVES = 64,
};

/* The margins are poisoned. Since the kernel would not notice, they are also seen to stay zero. */
static struct {
	_Alignas(MARGIN) uint8_t before[MARGIN];
	uint8_t open[OPEN_SIZE];
	uint8_t after[MARGIN];
} memory;

enum key_kind {
	OPEN_KEY,
	LOCAL_KEY,   /* for the margin after, without a remote right */
	FOREIGN_KEY, /* for the margin before, in another domain */
	KEY_KINDS
};

static struct device *device;
static struct domain *domain;
static uint32_t keys[KEY_KINDS];

struct slot {
	bool is_suppressed;
	uint32_t room;
};

struct queue {
	struct cq *cq;
	struct slot slots[MAX_MOVES];
	size_t posted, completed;
};

static struct queue requests, receives;
static struct frame last_frame;

uint8_t script_byte(struct script *script)
{
	uint8_t byte = 0;

	script_bytes(script, &byte, 1);
	return byte;
}

void script_bytes(struct script *script, void *bytes, size_t size)
{
	size = MIN(size, script->size);
	memcpy(bytes, script->bytes, size);
	script->bytes += size;
	script->size -= size;
}

uint32_t script_number(struct script *script)
{
	const uint32_t first = script_byte(script);
	uint32_t any = 0;

	if (first < 0x80)
		return first;
	if (first < 0xf0)
		return (first - 0x80) * 2048;
	script_bytes(script, &any, sizeof(any));
	return any;
}

/* Just inside or outside one end of the key's region, where a wrong check would show. */
static void aim(struct frame *frame, struct script *script)
{
	const struct iovec regions[KEY_KINDS] = { [OPEN_KEY] = { memory.open, OPEN_SIZE },
						  [LOCAL_KEY] = { memory.after, MARGIN },
						  [FOREIGN_KEY] = { memory.before, MARGIN } };
	const uint8_t choice = script_byte(script);
	const enum key_kind kind = choice % 4 % KEY_KINDS;
	const size_t places[] = { 0, regions[kind].iov_len - frame->total, regions[kind].iov_len - frame->size, 64 };
	const int shifts[] = { 0, 0, 0, 0, -8, -1, 1, 8 };

	frame->key = keys[kind];
	frame->address = (uintptr_t)regions[kind].iov_base + places[choice / 4 % 4] + (size_t)shifts[choice / 32];
}

static struct frame next_fragment(struct script *script)
{
	struct frame frame = last_frame;

	frame.offset += frame.size;
	frame.size = frame.total - frame.offset;
	if (script_byte(script) % 2)
		frame.size /= 2;
	return frame;
}

static struct frame first_fragment(struct script *script)
{
	struct frame frame = { .type = script_byte(script) % FRAME_REWIND + 1, .total = script_number(script) };

	frame.value = script_byte(script) % 4;
	if (frame_carries_data(&frame))
		frame.size = frame.total >> script_byte(script) % 2;
	else if (frame.type == FRAME_FETCH_AND_ADD || frame.type == FRAME_COMPARE_AND_SWAP)
		frame.size = sizeof(struct operands);
	if (frame_is_request(&frame))
		aim(&frame, script);
	return frame;
}

struct frame script_frame(struct script *script)
{
	const uint8_t choice = script_byte(script);
	const bool continues = choice % 2 && !frame_is_last(&last_frame);
	struct frame frame = continues ? next_fragment(script) : first_fragment(script);
	uint32_t *fields[] = { &frame.size, &frame.total, &frame.offset, &frame.key, &frame.value };
	const size_t damage = choice / 16;

	if (damage < ARRAY_SIZE(fields))
		*fields[damage] = script_number(script);
	else if (damage < ARRAY_SIZE(fields) + 2)
		frame.flags = (uint8_t)(1 << script_byte(script) % 8);
	else if (damage == ARRAY_SIZE(fields) + 2)
		script_bytes(script, &frame, offsetof(struct frame, size));
	return last_frame = frame;
}

/* The device has no thread, so that a script has the same outcome each time. */
__typeof__(progress_thread_start) __wrap_progress_thread_start;
bool __wrap_progress_thread_start(struct device *started)
{
	started->epoll_fd = epoll_create1(0);
	started->streams = epoll_create1(0);
	return started->epoll_fd >= 0 && started->streams >= 0;
}

static void reap(struct queue *queue, bool (*take)(struct cq *cq, struct completion *completion))
{
	struct completion completion;

	while (take(queue->cq, &completion)) {
		insist(completion.slot >= queue->slots + queue->completed &&
		       completion.slot < queue->slots + queue->posted);
		while (&queue->slots[queue->completed] != completion.slot)
			insist(queue->slots[queue->completed++].is_suppressed);
		queue->completed++;
		insist(queue != &receives || completion.status != DAT_DTO_SUCCESS ||
		       completion.immediate == IMMEDIATE_WITH_WRITE || completion.length <= completion.slot->room);
	}
}

void evd_report_completions(struct evd *evd)
{
	reap((struct queue *)evd, transport_cq_take);
}

bool evd_report_message(const struct slot *slot, const uint8_t *bytes, uint32_t size)
{
	insist(!slot && !bytes && !size); /* No QP here takes messages in place. */
	return false;
}

void srq_report_low(struct srq *srq)
{
	insist(!srq); /* There is none. */
}

static uint32_t register_region(struct domain *owner, uint8_t *bytes, size_t size, DAT_MEM_PRIV_FLAGS rights)
{
	static struct region *regions[KEY_KINDS], **next = regions;
	struct region_keys made;

	insist(transport_register(owner, bytes, size, rights, next++, &made) == DAT_SUCCESS);
	return made.remote;
}

static void open_device(void)
{
	const DAT_MEM_PRIV_FLAGS all = DAT_MEM_PRIV_ALL_FLAG | DAT_IB_MEM_PRIV_REMOTE_ATOMIC;
	static struct adapter_info info;
	static struct domain *foreign;
	static struct event_loop loop;

	insist(event_loop_init(&loop));
	insist(cm_open_device("lo 0", &info, &device) == DAT_SUCCESS);
	insist(transport_start(device, NULL, &loop) == DAT_SUCCESS);
	insist(transport_domain_create(device, &domain) == DAT_SUCCESS);
	insist(transport_domain_create(device, &foreign) == DAT_SUCCESS);
	keys[OPEN_KEY] = register_region(domain, memory.open, OPEN_SIZE, all);
	keys[LOCAL_KEY] = register_region(domain, memory.after, MARGIN, DAT_MEM_PRIV_LOCAL_WRITE_FLAG);
	keys[FOREIGN_KEY] = register_region(foreign, memory.before, MARGIN, all);
}

static struct qp *create_qp(void)
{
	struct qp *qp;

	requests = receives = (struct queue){ 0 };
	insist(transport_cq_create(device, (struct evd *)&requests, DEPTH, &requests.cq) == DAT_SUCCESS);
	insist(transport_cq_create(device, (struct evd *)&receives, DEPTH, &receives.cq) == DAT_SUCCESS);

	const struct qp_init_attr init_attr = { .domain = domain,
						.requests = { .cq = requests.cq, .depth = DEPTH, .max_segments = 2 },
						.receives = { .cq = receives.cq, .depth = DEPTH, .max_segments = 2 } };

	insist(transport_qp_create(device, NULL, &init_attr, &qp) == DAT_SUCCESS);
	return qp;
}

/* In two segments, of which the second ends where the region does. */
static void post(struct qp *qp, struct queue *queue, struct script *script)
{
	static const enum operation operations[] = { OPERATION_SEND, OPERATION_WRITE, OPERATION_READ,
						     OPERATION_FETCH_AND_ADD };
	const uint8_t choice = script_byte(script);
	const enum operation operation = queue == &receives ? OPERATION_RECEIVE : operations[choice % 4];
	const bool is_atomic = operation == OPERATION_FETCH_AND_ADD;
	const uint32_t size = is_atomic ? sizeof(uint64_t) : script_number(script) % OPEN_SIZE;
	const uint32_t head = is_atomic ? size : size / 4;
	const DAT_LMR_TRIPLET segments[] = {
		{ (uintptr_t)memory.open, head, keys[OPEN_KEY] },
		{ (uintptr_t)memory.open + OPEN_SIZE - (size - head), size - head, keys[OPEN_KEY] },
	};
	const struct work work = {
		.operation = operation,
		.flags = queue == &requests && (choice & 4) ? DAT_COMPLETION_SUPPRESS_FLAG : 0,
		.segments = segments,
		.segment_count = is_atomic ? 1 : 2,
		.remote = &(DAT_RMR_TRIPLET){ (uintptr_t)memory.open, size, choice & 8 ? keys[OPEN_KEY] : 0 },
	};

	if (queue->posted - queue->completed == DEPTH)
		return;

	struct slot *slot = &queue->slots[queue->posted++];

	*slot = (struct slot){ work.flags != 0, size };
	insist((queue == &receives ? transport_post_receive(qp, slot, &work)
				   : transport_post_request(qp, slot, &work, size)) == DAT_SUCCESS);
}

/* A poll does the work of the hot connections itself, by a shorter way and with plain copies. */
static void poll_polled(struct qp *qp, struct queue *queue)
{
	device->busy_poll.is_active = true;
	busy_poll_start_polling(qp);
	reap(queue, transport_cq_poll);
}

enum move {
	POST_RECEIVE,
	POST_REQUEST,
	POLL_RECEIVES,
	POLL_REQUESTS,
	HALF_CLOSE,
	/* In the rest the peer moves first. */
	PEER_ALONE,
	PEER_THEN_POLL,
	PEER_THEN_BRISK_THREAD,
	PEER_THEN_THOROUGH_THREAD,
	MOVES
};

static void play(struct qp *qp, struct script *script, int peer_socket)
{
	bool is_half_closed = false;

	for (int moves = 0; script->size && moves < MAX_MOVES; moves++) {
		const enum move move = script_byte(script) % MOVES;

		if (move >= PEER_ALONE)
			peer_move(script, peer_socket);
		if (move == POST_RECEIVE) {
			post(qp, &receives, script);
		} else if (move == POST_REQUEST && !is_half_closed) {
			post(qp, &requests, script);
		} else if (move == POLL_RECEIVES || move == POLL_REQUESTS || move == PEER_THEN_POLL) {
			poll_polled(qp, move == POLL_REQUESTS ? &requests : &receives);
		} else if (move == HALF_CLOSE && !is_half_closed) {
			is_half_closed = transport_qp_half_close(qp);
			reap(&receives, transport_cq_take);
			insist(!is_half_closed || receives.completed == receives.posted);
		} else if (move >= PEER_THEN_BRISK_THREAD) {
			qp_progress(qp, NULL, move == PEER_THEN_BRISK_THREAD ? LAZY_ACKS : FLUSH_ACKS);
			reap(&requests, transport_cq_take);
		}
	}
	qp_progress(qp, NULL, FLUSH_ACKS);
}

static void assert_all_completed(const struct queue *queue)
{
	for (size_t i = queue->completed; i < queue->posted; i++)
		insist(queue->slots[i].is_suppressed);
}

static void assert_margin_is_untouched(uint8_t *margin)
{
	static const uint8_t zeros[MARGIN];

	ASAN_UNPOISON_MEMORY_REGION(margin, MARGIN);
	insist(memcmp(margin, zeros, MARGIN) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	struct script script = { bytes, size };
	int sockets[2];

	if (!device)
		open_device();
	ASAN_POISON_MEMORY_REGION(memory.before, MARGIN);
	ASAN_POISON_MEMORY_REGION(memory.after, MARGIN);
	insist(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, sockets) == 0);

	struct qp *qp = create_qp();

	last_frame = (struct frame){ 0 };
	peer_attach(qp, sockets[0]);
	play(qp, &script, sockets[1]);
	shutdown(sockets[1], SHUT_RDWR);
	transport_expect_no_polls(device);
	insist(transport_qp_stop(qp, 0, 0));
	transport_qp_destroy(qp, false);

	assert_all_completed(&requests);
	assert_all_completed(&receives);
	assert_margin_is_untouched(memory.before);
	assert_margin_is_untouched(memory.after);
	transport_cq_destroy(requests.cq);
	transport_cq_destroy(receives.cq);
	close(sockets[0]);
	close(sockets[1]);
	return 0;
}
