#include "tools/datinfo/process/stalls.h"

#include "dapl/util/clock.h"
#include "tools/datinfo/process/array.h"
#include "tools/datinfo/process/words.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

/* A shorter wait is part of a healthy program's work. */
#define SHORTEST_STALL (2 * SECOND)

const struct cause_words cause_words[CAUSES] = {
	[CAUSE_NO_OWN_RECEIVE] = { "no-own-receive", "endpoint", "This program must post a receive." },
	[CAUSE_TAG_MISMATCH] = { "tag-mismatch", "tag_queue",
				 "If the two were meant for each other, correct the tag, the mask or the source." },
	[CAUSE_REQUEST_UNANSWERED] = { "request-unanswered", "request",
				       "This program must call dat_cr_accept or dat_cr_reject." },
	[CAUSE_UNDEQUEUED] = { "undequeued", "evd",
			       "This program must dequeue or wait there. See what its threads do instead." },
	[CAUSE_CONTEXT_FULL] = { "context-full", "transmit_context",
				 "See which endpoints hold the places. Give each fewer, or the context more." },
	[CAUSE_NO_PEER_RECEIVE] = { "no-peer-receive", "endpoint",
				    "The peer must post a receive. Run datinfo --pid on the peer's process." },
	[CAUSE_SEND_UNANSWERED] = { "send-unanswered", "endpoint",
				    "Run datinfo --pid on the peer's process to learn which." },
	[CAUSE_PEER_SILENT] = { "peer-silent", "endpoint",
				"Check that the peer's process is not stopped, and that its host and link are up." },
	[CAUSE_LANES_PENDING] = { "lanes-pending", "scalable_endpoint",
				  "Check that both processes run, and that the acceptor still has its service point." },
	[CAUSE_CONNECT_PENDING] = { "connect-pending", "endpoint",
				    "Check that the peer can be reached, is running, and answers its requests." },
	[CAUSE_ACCEPT_PENDING] = { "accept-pending", "endpoint",
				   "Check that the requester's process is not stopped, and that its host is up." },
	[CAUSE_TCP_FALLBACK] = { "tcp-fallback", "endpoint",
				 "It works, but slower than shared memory. Remove that cause and connect again." },
};

static void add(struct findings *findings, struct finding finding)
{
	if (finding.age < SHORTEST_STALL && finding.cause != CAUSE_TCP_FALLBACK)
		return;
	*append(findings->all, findings->count) = finding;
	findings->counts[finding.cause]++;
}

static void add_of_endpoint(struct findings *findings, const struct endpoint *endpoint, enum cause cause, uint64_t age)
{
	add(findings, (struct finding){ cause, endpoint->number, age, .endpoint = endpoint });
}

static void examine_endpoint(struct findings *findings, const struct endpoint *endpoint)
{
	if (endpoint->state == DAT_EP_STATE_ACTIVE_CONNECTION_PENDING)
		add_of_endpoint(findings, endpoint, CAUSE_CONNECT_PENDING, endpoint->state_age);
	if (endpoint->state == DAT_EP_STATE_COMPLETION_PENDING)
		add_of_endpoint(findings, endpoint, CAUSE_ACCEPT_PENDING, endpoint->state_age);
	if (endpoint->state != DAT_EP_STATE_CONNECTED && endpoint->state != DAT_EP_STATE_DISCONNECT_PENDING)
		return;
	if (endpoint->requests.stall == STALL_NO_PEER_RECEIVE)
		add_of_endpoint(findings, endpoint, CAUSE_NO_PEER_RECEIVE, endpoint->requests.age);
	if (endpoint->requests.stall == STALL_SEND_UNANSWERED)
		add_of_endpoint(findings, endpoint, CAUSE_SEND_UNANSWERED, endpoint->requests.age);
	if (endpoint->requests.stall == STALL_PEER_SILENT)
		add_of_endpoint(findings, endpoint, CAUSE_PEER_SILENT, endpoint->requests.age);
	if (endpoint->receives.stall == STALL_NO_OWN_RECEIVE)
		add_of_endpoint(findings, endpoint, CAUSE_NO_OWN_RECEIVE, endpoint->receives.age);
	if (endpoint->fallback)
		add_of_endpoint(findings, endpoint, CAUSE_TCP_FALLBACK, endpoint->state_age);
}

/* Until a count is agreed, it is lane 0 that waits, as any endpoint does. */
static bool awaits_lanes(const struct sep *sep)
{
	return (sep->state == DAT_EP_STATE_ACTIVE_CONNECTION_PENDING ||
		sep->state == DAT_EP_STATE_COMPLETION_PENDING) &&
	       sep->connected < sep->agreed;
}

static int by_cause_and_age(const void *left, const void *right)
{
	const struct finding *one = left, *other = right;

	if (one->cause != other->cause)
		return ascending(one->cause, other->cause);
	return one->age != other->age ? ascending(other->age, one->age) : ascending(one->number, other->number);
}

struct findings find_stalls(const struct adapter *adapter)
{
	struct findings findings = { 0 };

	for_each_endpoint(endpoint, adapter)
		examine_endpoint(&findings, endpoint);
	for_each_evd(evd, adapter)
		if (!evd->has_waiter)
			add(&findings, (struct finding){ CAUSE_UNDEQUEUED, evd->number, evd->age, .evd = evd });
	for_each_request(request, adapter)
		add(&findings,
		    (struct finding){ CAUSE_REQUEST_UNANSWERED, request->number, request->age, .request = request });
	/* Either alone is usual: a server awaits its next request, or a message comes early. */
	for_each_tagq(tagq, adapter)
		add(&findings, (struct finding){ CAUSE_TAG_MISMATCH, tagq->number,
						 MIN(tagq->receive.age, tagq->message.age), .tagq = tagq });
	for_each_stx(stx, adapter)
		if (stx->requests.outstanding == stx->requests.depth)
			add(&findings,
			    (struct finding){ CAUSE_CONTEXT_FULL, stx->number, stx->requests.age, .stx = stx });
	for_each_sep(sep, adapter)
		if (awaits_lanes(sep))
			add(&findings,
			    (struct finding){ CAUSE_LANES_PENDING, sep->number, sep->state_age, .sep = sep });
	if (findings.count > 1)
		qsort(findings.all, findings.count, sizeof(*findings.all), by_cause_and_age);
	return findings;
}

/* What comes before the age and after it. */
static const char *const endpoint_phrases[CAUSES][2] = {
	[CAUSE_NO_OWN_RECEIVE] = { "a message has waited", ", because this endpoint has no receive for it" },
	[CAUSE_NO_PEER_RECEIVE] = { "sends have waited", ", because the peer has posted no receive" },
	[CAUSE_SEND_UNANSWERED] = { "sends have waited",
				    ", because the peer has posted no receive or else is not running" },
	[CAUSE_PEER_SILENT] = { "requests have waited", ", because the peer does not answer" },
	[CAUSE_CONNECT_PENDING] = { "its connect has waited", ", because the peer does not answer" },
	[CAUSE_ACCEPT_PENDING] = { "its accept has waited", ", because the peer does not answer" },
};

static const char *peer_of(const struct endpoint *endpoint)
{
	return endpoint->peer ? endpoint->peer : "unknown";
}

static struct sentence describe_mismatch(const struct tagq *tagq)
{
	const struct unmatched *receive = &tagq->receive, *message = &tagq->message;
	struct sentence sentence;

	snprintf(sentence.text, sizeof(sentence.text),
		 "Tag queue %u: a receive for tag %s (ignore %s) from %s has waited for at least %s, "
		 "while a message with tag %s from %s has found no receive for at least %s.",
		 tagq->number, tag_words(receive->tag).text, tag_words(receive->ignore).text,
		 source_words(receive->source).text, age_words(receive->age).text, tag_words(message->tag).text,
		 source_words(message->source).text, age_words(message->age).text);
	return sentence;
}

struct sentence describe_stall(const struct finding *finding)
{
	if (finding->cause == CAUSE_TAG_MISMATCH)
		return describe_mismatch(finding->tagq);

	const struct words age = age_words(finding->age);
	const char *const *phrases = endpoint_phrases[finding->cause];
	struct sentence sentence;

	if (finding->cause == CAUSE_UNDEQUEUED)
		snprintf(sentence.text, sizeof(sentence.text),
			 "EVD %u: %s have lain undequeued for at least %s (%u now), and no thread waits on it.",
			 finding->number, finding->evd->flags & DAT_EVD_DTO_FLAG ? "completions" : "events", age.text,
			 finding->evd->queued);
	else if (finding->cause == CAUSE_REQUEST_UNANSWERED)
		snprintf(sentence.text, sizeof(sentence.text),
			 "A request from %s to qualifier %" PRIu64 " has been neither accepted nor rejected for %s.",
			 finding->request->peer, finding->request->qualifier, age.text);
	else if (finding->cause == CAUSE_CONTEXT_FULL)
		snprintf(sentence.text, sizeof(sentence.text),
			 "Transmit context %u: its budget of %u is full, and no request has completed for at least %s.",
			 finding->number, finding->stx->requests.depth, age.text);
	else if (finding->cause == CAUSE_LANES_PENDING)
		snprintf(sentence.text, sizeof(sentence.text),
			 "Scalable endpoint %u: it waits for lanes, with %u of %u connected after %s.", finding->number,
			 finding->sep->connected, finding->sep->agreed, age.text);
	else if (finding->cause == CAUSE_TCP_FALLBACK)
		snprintf(sentence.text, sizeof(sentence.text),
			 "Endpoint %u (peer %s): this connection fell back to TCP, because %s.", finding->number,
			 peer_of(finding->endpoint), finding->endpoint->fallback);
	else
		snprintf(sentence.text, sizeof(sentence.text), "Endpoint %u (peer %s): %s for at least %s%s.",
			 finding->number, peer_of(finding->endpoint), phrases[0], age.text, phrases[1]);
	return sentence;
}
