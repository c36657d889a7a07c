/*
 * Streams a column of memory into a column of the same shape in another process. Prints nanoseconds for each column.
 *
 *   layouts folded|unfolded|packed PROVIDER LENGTH COUNT STRIDE CPU CPU
 *
 *   folded    datx_post_write_layout, through a key in which the target has folded its column
 *   unfolded  datx_post_write_layout, to the target's column as a layout
 *   packed    the sender packs, one plain write moves the bytes, and the target unpacks
 *
 * A column is COUNT elements of LENGTH bytes, whose starts are STRIDE apart. An empty send follows each column, so the
 * target learns of every one, as the receiver of a message does. Every request is signalled.
 */
#include "bench/pair.h"

#include <dat2/datx.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	DEPTH = 1024,
	SEGMENTS = 32,
	WIDE_WINDOW = 16,
	NARROW_WINDOW = 4,
	LARGE = 64 * 1024,
	LARGEST_SPAN = 64 << 20,
	BATCHES = 7,
	BATCH_MICROSECONDS = 8000,
	PAGE = 4096,
};

enum way {
	FOLDED,
	UNFOLDED,
	PACKED,
	WAYS
};

static const char *const names[WAYS] = { "folded", "unfolded", "packed" };

static struct pair pair;
static struct end end;
static enum way way;
static uint32_t length, count, stride, size;
/* Columns in flight. The target returns a credit for each quarter. */
static uint32_t window;
static uint8_t *column, *slots;
static DAT_LMR_CONTEXT key;
/* The peer's column, its folded key or its first slot. */
static DATX_RUN target;
/* Empty sends that have arrived in this batch: credits at the sender, and columns at the target. */
static uint32_t notices;

static void post_receive(void)
{
	MUST(dat_ep_post_recv(end.ep, 0, NULL, (DAT_DTO_COOKIE){ .as_64 = 1 }, DAT_COMPLETION_DEFAULT_FLAG));
}

static void poll_once(void)
{
	DAT_EVENT event;
	const DAT_DTO_COMPLETION_EVENT_DATA *completion = &event.event_data.dto_completion_event_data;

	if (dat_evd_dequeue(end.completions, &event) != DAT_SUCCESS)
		return;
	require(completion->status == DAT_DTO_SUCCESS, "a transfer");
	if (completion->user_cookie.as_64) {
		notices++;
		post_receive();
	}
}

/* If the queue was full, it makes some room for the next try. */
static bool is_posted(DAT_RETURN status)
{
	if (status == DAT_SUCCESS)
		return true;
	require(DAT_GET_TYPE(status) == DAT_INSUFFICIENT_RESOURCES, "a post");
	poll_once();
	return false;
}

static void post_notice(void)
{
	while (!is_posted(dat_ep_post_send(end.ep, 0, NULL, (DAT_DTO_COOKIE){ 0 }, DAT_COMPLETION_DEFAULT_FLAG)))
		;
}

static inline void copy_each(uint8_t *to, size_t to_step, const uint8_t *from, size_t from_step, size_t bytes)
{
	for (size_t i = 0, elements = count; i < elements; i++)
		memcpy(to + i * to_step, from + i * from_step, bytes);
}

/* Code written by hand knows its element's size, so its compiler inlines the short copies. */
static void copy_elements(uint8_t *to, size_t to_step, const uint8_t *from, size_t from_step)
{
	if (length == 8)
		copy_each(to, to_step, from, from_step, 8);
	else if (length == 64)
		copy_each(to, to_step, from, from_step, 64);
	else
		copy_each(to, to_step, from, from_step, length);
}

static size_t slot_offset(uint32_t number)
{
	return (size_t)(number % window) * size;
}

static void write_packed(uint32_t number)
{
	uint8_t *slot = slots + slot_offset(number);
	DAT_LMR_TRIPLET local = { (uintptr_t)slot, size, key };
	const DAT_RMR_TRIPLET remote = { target.address + slot_offset(number), size, target.key };

	copy_elements(slot, length, column, stride);
	while (!is_posted(
		dat_ep_post_rdma_write(end.ep, 1, &local, (DAT_DTO_COOKIE){ 0 }, &remote, DAT_COMPLETION_DEFAULT_FLAG)))
		;
}

static void write_layout(void)
{
	const DATX_RUN source = { (uintptr_t)column, stride, length, key };
	DATX_LAYOUT local = { &source, 1, count, 0 }, remote = { &target, 1, way == FOLDED ? 1 : count, 0 };

	while (local.skip < size) {
		DAT_SEG_LENGTH taken = size - (DAT_SEG_LENGTH)local.skip;

		if (is_posted(datx_post_write_layout(end.ep, &local, &remote, &taken, (DAT_DTO_COOKIE){ 0 },
						     DAT_COMPLETION_DEFAULT_FLAG)))
			remote.skip = local.skip += taken;
	}
}

static void send_columns(uint32_t columns)
{
	for (uint32_t sent = 0; sent < columns; sent++) {
		while (sent >= notices * (window / 4) + window)
			poll_once();
		if (way == PACKED)
			write_packed(sent);
		else
			write_layout();
		post_notice();
	}
	while (notices * (window / 4) < columns)
		poll_once();
}

static void take_columns(uint32_t columns)
{
	for (uint32_t taken = 0; taken < columns;) {
		while (notices == taken)
			poll_once();
		if (way == PACKED)
			copy_elements(column, stride, slots + slot_offset(taken), length);
		if (++taken % (window / 4) == 0)
			post_notice();
	}
}

/* Both call it, and the sender's count of windows holds. Returns microseconds for each column. */
static double run_batch(uint32_t windows)
{
	uint32_t theirs = windows;

	trade(&pair.partner, &theirs, sizeof(theirs));
	notices = 0;

	const double began = wall_time();

	if (pair.partner.is_parent)
		send_columns(windows * window);
	else
		take_columns(theirs * window);
	return (wall_time() - began) / (windows * window);
}

static uint8_t pattern_at(size_t offset)
{
	return offset % stride < length ? (uint8_t)(offset % 251 + 1) : 0;
}

static void prepare_memory(void)
{
	const size_t span = ((size_t)count * stride + PAGE - 1) / PAGE * PAGE, total = span + (size_t)window * size;
	DAT_LMR_HANDLE lmr;

	require(posix_memalign((void **)&column, PAGE, total) == 0, "allocating");
	slots = column + span;
	memset(column, 0, total);
	for (size_t i = 0; pair.partner.is_parent && i < span; i++)
		column[i] = pattern_at(i);
	target = (DATX_RUN){ .address = (uintptr_t)(way == PACKED ? slots : column),
			     .stride = stride,
			     .length = length };
	MUST(dat_lmr_create(pair.adapter.ia, DAT_MEM_TYPE_VIRTUAL, (DAT_REGION_DESCRIPTION){ .for_va = column }, total,
			    pair.adapter.pz, DAT_MEM_PRIV_ALL_FLAG, DAT_VA_TYPE_VA, &lmr, &key, &target.key, NULL,
			    NULL));
	if (way == FOLDED) {
		DATX_KEY_HANDLE folded;
		DAT_RMR_TRIPLET range;

		MUST(datx_key_fold(pair.adapter.pz, &(DATX_LAYOUT){ &target, 1, count, 0 }, &folded, &range));
		target = (DATX_RUN){ range.virtual_address, 0, range.segment_length, range.rmr_context };
	}
	trade(&pair.partner, &target, sizeof(target));
}

static void prepare_connection(void)
{
	DAT_EP_ATTR attr = { .service_type = DAT_SERVICE_TYPE_RC,
			     .max_recv_dtos = 2 * WIDE_WINDOW,
			     .max_request_dtos = DEPTH,
			     .max_recv_iov = 1,
			     .max_request_iov = SEGMENTS,
			     .max_rdma_write_iov = SEGMENTS };

	make_evds(&pair.adapter, &end, 2 * DEPTH);
	make_endpoint(&pair.adapter, &end, &attr);
	for (DAT_COUNT i = 0; i < attr.max_recv_dtos; i++)
		post_receive();
	connect_pair(&pair, &end, DAT_CONNECTION_REQUEST_EVENT, DAT_CONNECTION_EVENT_ESTABLISHED);
}

int main(int argc, char **argv)
{
	double times[BATCHES];

	while (argc == 8 && way < WAYS && strcmp(argv[1], names[way]) != 0)
		way++;
	require(argc == 8 && way < WAYS, "reading \"folded|unfolded|packed PROVIDER LENGTH COUNT STRIDE CPU CPU\"");
	length = (uint32_t)strtoul(argv[3], NULL, 10);
	count = (uint32_t)strtoul(argv[4], NULL, 10);
	stride = (uint32_t)strtoul(argv[5], NULL, 10);
	require(length && count && stride >= length && (uint64_t)count * stride <= LARGEST_SPAN, "reading the shape");
	size = length * count;
	window = size > LARGE ? NARROW_WINDOW : WIDE_WINDOW;
	open_pair(&pair, argv[2], argv + 6);
	prepare_memory();
	prepare_connection();

	double last = run_batch(1);

	for (int batch = 0; batch < BATCHES; batch++) {
		last = run_batch(1 + (uint32_t)(BATCH_MICROSECONDS / (last * window)));
		times[batch] = last * 1e3;
	}
	for (size_t i = 0; i < (size_t)count * stride; i++)
		require(column[i] == pattern_at(i), "checking the column");
	close_pair(&pair);
	printf("%.1f\n", median(times, BATCHES));
	return 0;
}
