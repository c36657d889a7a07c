#include "soft/wire/frame.h"

static unsigned int allowed_flags(const struct frame *frame, bool in_shared_memory)
{
	const unsigned int on_requests = FRAME_WANTS_ACK | FRAME_SOLICITED | (in_shared_memory ? FRAME_RESUMES : 0);
	const unsigned int on_messages = on_requests | (in_shared_memory ? FRAME_GET : 0);

	switch (frame->type) {
	case FRAME_SEND:
		return on_messages | FRAME_INVALIDATES;
	case FRAME_WRITE:
		return on_messages | FRAME_IMMEDIATE;
	default:
		return frame_is_request(frame) ? on_requests : 0;
	}
}

static bool is_sound_fragment(const struct frame *frame)
{
	if (frame->total > MAX_MESSAGE || frame->offset > frame->total || frame->size > frame->total - frame->offset)
		return false;
	if (frame->flags & FRAME_GET)
		return frame->size && frame->size <= MAX_GET && frame_body_size(frame) == frame->size;
	return frame->size <= MAX_FRAME_PAYLOAD && (frame->size || !frame->total);
}

bool frame_is_sound(const struct frame *frame, bool in_shared_memory)
{
	if (frame->flags & ~allowed_flags(frame, in_shared_memory))
		return false;
	switch (frame->type) {
	case FRAME_SEND:
	case FRAME_WRITE:
	case FRAME_DATA:
		return is_sound_fragment(frame);
	case FRAME_READ:
		return !frame->size && frame->total <= MAX_MESSAGE;
	case FRAME_FETCH_AND_ADD:
	case FRAME_COMPARE_AND_SWAP:
		return frame->size == sizeof(struct operands);
	case FRAME_RESULT:
		return !frame->size;
	case FRAME_ACK:
	case FRAME_CLOSE:
		return !frame->size && !in_shared_memory;
	case FRAME_REWIND:
		return !frame->size && in_shared_memory;
	default:
		return false;
	}
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the builtins write to it */
uint64_t frame_do_atomic(const struct frame *request, struct operands operands, uint64_t *target)
{
	uint64_t former = le64toh(operands.operand);

	if (request->type == FRAME_FETCH_AND_ADD)
		return __atomic_fetch_add(target, former, __ATOMIC_SEQ_CST);
	__atomic_compare_exchange_n(target, &former, le64toh(operands.swap), false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
	return former;
}
