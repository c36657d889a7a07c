#include "soft/qp/sharing.h"

struct segment *transport_segment_create(struct device *device, size_t length, uint8_t **address)
{
	struct segment *segment = device->uses_shared_memory ? segment_create(length) : NULL;

	if (segment) {
		list_append(&device->segments, &segment->link);
		*address = segment->bytes;
	}
	return segment;
}

void transport_segment_destroy(struct segment *segment)
{
	segment_destroy(segment);
}

static struct key *grant_of(const struct region *region)
{
	return segment_grant(region->segment->header, region->key);
}

void transport_share(struct segment *segment, struct region *region)
{
	struct key *entry = key_entry(&region->domain->device->keys, region->key);
	struct key *grant = segment_grant(segment->header, region->key);

	/* A grant's length stays set for as long as its region might have it back. */
	if (grant->length || !(entry->rights & (RIGHT_READ | RIGHT_WRITE | RIGHT_ATOMIC)))
		return;
	region->segment = segment;
	key_entry_grant(grant, entry->tag, entry->start, entry->length, entry->rights);
	entry->rights |= RIGHT_MAP;
}

bool transport_unshare(struct region *region)
{
	if (!region->segment)
		return true;
	grant_of(region)->tag = 0;
	if (segment_wait_for_writers(region->segment, region->key))
		return true;
	grant_of(region)->tag = key_tag(region->key, region->domain->number);
	return false;
}

void sharing_withdraw(const struct region *region)
{
	if (!region->segment)
		return;
	grant_of(region)->tag = 0;
	grant_of(region)->length = 0;
}

void sharing_offer_segments(struct task *task)
{
	struct qp *qp = container_of(task, struct qp, offer_segments);

	lock_acquire(&qp->lock);
	const bool is_open = channel_is_open(&qp->channel);
	const struct key_set noted = qp->noted_keys;
	lock_release(&qp->lock);

	list_for_each(struct segment, segment, &qp->device->segments, link) {
		for (size_t i = 0; is_open && i < ARRAY_SIZE(noted.keys); i++) {
			const struct key *grant = segment_grant(segment->header, noted.keys[i]);

			if (grant->tag == key_tag(noted.keys[i], qp->scope))
				segment_offer(segment, qp->channel.socket, qp->number,
					      grant->rights & (RIGHT_WRITE | RIGHT_ATOMIC));
		}
	}
}
