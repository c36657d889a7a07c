/*
 * An EVD has two descriptors: its signal and its CQ's. A sleeping waiter, the CNO and the progress thread may all watch
 * them. Whichever takes a notification arms the CQ again and drains it, and the signal tells the others. So at all
 * times the CQ is either armed or has a readable descriptor.
 */
#include "dapl/event/cno.h"
#include "dapl/event/evd.h"

void evd_signal_listed(struct evd *evd)
{
	if (evd->waiter == WAITER_NONE ? evd->triggers_cno : evd->waiter == WAITER_ASLEEP && evd_has_enough(evd))
		fd_signal_set(&evd->signal, true);
}

bool evd_rearm(struct evd *evd)
{
	if (!evd->cq || !transport_cq_rearm(evd->cq))
		return false;
	evd_count(evd, DCNT_EVD_DTO_CALLBACK);
	if (unlikely(evd->solicited_only)) {
		evd->wait.solicited = true;
		if (evd->events.count)
			evd_signal_listed(evd);
	}
	return true;
}

static void rearm_and_drain(struct evd *evd)
{
	evd_rearm(evd);
	evd_drain(evd);
}

void evd_update_trigger(struct evd *evd)
{
	const bool triggers = evd->cno && evd->enabled && evd->waiter != WAITER_ASLEEP;

	if (triggers == evd->triggers_cno)
		return;
	evd->triggers_cno = triggers;
	if (triggers) {
		rearm_and_drain(evd);
		fd_signal_set(&evd->signal, evd->waiter == WAITER_NONE && evd->events.count > 0);
	}
	cno_listen_to(evd->cno, evd, triggers);
}

void evd_settle(struct evd *evd)
{
	const bool triggers = evd->triggers_cno;

	evd->triggers_cno = false; /* or the drain would set the signal that is about to be cleared */
	rearm_and_drain(evd);
	evd->triggers_cno = triggers;
	fd_signal_set(&evd->signal, false);
}

/*
 * A program that sleeps on the CNO's descriptor drains the EVD, and expects the descriptor to become unreadable. That
 * takes a system call, so a program that spins pays only at its 1st, 2nd, 4th... empty poll.
 */
void evd_note_if_empty(struct evd *evd)
{
	if (evd->events.count || !evd->triggers_cno || !evd->cno->descriptor_given)
		return;
	evd->empty_polls++;
	if ((evd->empty_polls & (evd->empty_polls - 1)) == 0)
		evd_settle(evd);
}
