/* Stalls and the busiest endpoints, with rates from two snapshots a second apart. */
#include "dapl/util/clock.h"
#include "tools/datinfo/process/array.h"
#include "tools/datinfo/process/show.h"
#include "tools/datinfo/process/stalls.h"
#include "tools/datinfo/process/terminal.h"
#include "tools/datinfo/process/words.h"

#include <string.h>

struct row {
	const struct process *process;
	const struct endpoint *endpoint;
	int descriptor;
	struct tally requested, received; /* in a second */
};

struct rows {
	struct row *all;
	size_t count;
};

static const struct adapter *same_adapter(const struct snapshot *snapshot, const struct adapter *wanted)
{
	for_each_process(process, snapshot)
		for_each_adapter(adapter, process)
			if (adapter->inode == wanted->inode)
				return adapter;
	return NULL;
}

static uint64_t rate_of(uint64_t earlier, uint64_t later, uint64_t interval)
{
	const double rate = later > earlier ? (double)(later - earlier) * (double)SECOND / (double)interval + 0.5 : 0;

	return rate < (double)INT64_MAX ? (uint64_t)rate : INT64_MAX;
}

static struct tally rates_of(struct tally earlier, struct tally later, uint64_t interval)
{
	return (struct tally){ rate_of(earlier.count, later.count, interval),
			       rate_of(earlier.bytes, later.bytes, interval) };
}

static void add_rows(struct rows *rows, const struct process *process, const struct adapter *adapter,
		     const struct adapter *earlier, uint64_t interval)
{
	static const struct endpoint unused;
	size_t place = 0;

	for_each_endpoint(endpoint, adapter) {
		/* An adapter has rates from its second look on. */
		const struct endpoint *before = earlier ? &unused : endpoint;

		for (;
		     earlier && place < earlier->endpoint_count && earlier->endpoints[place].number <= endpoint->number;
		     place++)
			if (earlier->endpoints[place].number == endpoint->number)
				before = &earlier->endpoints[place];
		*append(rows->all, rows->count) = (struct row){
			.process = process,
			.endpoint = endpoint,
			.descriptor = adapter->descriptor,
			.requested = rates_of(before->requested, endpoint->requested, interval),
			.received = rates_of(before->received, endpoint->received, interval),
		};
	}
}

static int busiest_first(const void *left, const void *right)
{
	const struct row *one = left, *other = right;
	const uint64_t keys[][2] = {
		{ other->requested.bytes + other->received.bytes, one->requested.bytes + one->received.bytes },
		{ other->requested.count + other->received.count, one->requested.count + one->received.count },
		{ other->endpoint->requests.outstanding, one->endpoint->requests.outstanding },
		{ (uint64_t)one->process->pid, (uint64_t)other->process->pid },
		{ (uint64_t)one->descriptor, (uint64_t)other->descriptor },
	};

	for (size_t i = 0; i < sizeof(keys) / sizeof(*keys); i++)
		if (keys[i][0] != keys[i][1])
			return ascending(keys[i][0], keys[i][1]);
	return ascending(one->endpoint->number, other->endpoint->number);
}

/* Breaks at spaces, since a sentence's cause comes at its end. */
static void draw_sentence(struct screen *screen, pid_t pid, const char *text)
{
	const size_t width = screen->columns > 20 ? screen->columns - 8 : 12;

	for (bool is_first = true; *text; is_first = false) {
		const char *space = strlen(text) > width ? memrchr(text, ' ', width + 1) : NULL;
		const int length = (int)(space ? (size_t)(space - text) : strlen(text));

		if (is_first)
			screen_line(screen, "%7d %.*s", pid, length, text);
		else
			screen_line(screen, "%7s %.*s", "", length, text);
		text += length + (space != NULL);
	}
}

/* They may take half of the screen. */
static void draw_stalls(struct screen *screen, const struct snapshot *snapshot)
{
	const unsigned int kept_rows = screen->rows_left / 2 + 2;
	size_t omitted = 0;

	for_each_process(process, snapshot) {
		const char *explanation = status_words[process->status].explanation;

		if (explanation && (screen->rows_left > kept_rows || !snapshot->has_all))
			draw_sentence(screen, process->pid, explanation);
		if (process->is_stopped && screen->rows_left > kept_rows)
			draw_sentence(screen, process->pid, "is stopped, so its samples are old.");
		for_each_adapter(adapter, process) {
			const struct findings findings = find_stalls(adapter);

			for_each(struct finding, finding, findings.all, findings.count) {
				if (screen->rows_left > kept_rows)
					draw_sentence(screen, process->pid, describe_stall(finding).text);
				else
					omitted++;
			}
			free(findings.all);
		}
	}
	if (omitted)
		screen_line(screen, "%7s and %zu more stall%s", "", omitted, plural(omitted));
}

static void draw(const struct snapshot *earlier, const struct snapshot *later)
{
	struct screen screen = screen_begin();
	struct rows rows = { 0 };

	for_each_process(process, later)
		for_each_adapter(adapter, process)
			add_rows(&rows, process, adapter, same_adapter(earlier, adapter), later->time - earlier->time);
	if (rows.count > 1)
		qsort(rows.all, rows.count, sizeof(*rows.all), busiest_first);
	screen_line(&screen, "datinfo: %zu process%s, %zu endpoint%s, busiest first. Press q to quit.",
		    later->process_count, later->process_count == 1 ? "" : "es", rows.count, plural(rows.count));
	draw_stalls(&screen, later);
	screen_line(&screen, "%s", "");
	screen_line(&screen, "%7s %5s %6s %10s %6s %10s %4s %-15s %-13s %-4s %s", "PID", "EP", "POST/s", "BYTES/s",
		    "RECV/s", "BYTES/s", "OUT", "PEER", "STATE", "PATH", "PROGRAM");
	for (size_t i = 0; i < rows.count && screen.rows_left; i++) {
		const struct row *row = &rows.all[i];
		const struct endpoint *endpoint = row->endpoint;

		screen_line(&screen, "%7d %5u %6s %10s %6s %10s %4u %-15s %-13s %-4s %s", row->process->pid,
			    endpoint->number, count_words(row->requested.count).text,
			    size_words(row->requested.bytes).text, count_words(row->received.count).text,
			    size_words(row->received.bytes).text, endpoint->requests.outstanding,
			    endpoint->peer ? endpoint->peer : "-", state_names[endpoint->state],
			    endpoint->path ? endpoint->path : "-", row->process->name);
	}
	screen_end(&screen);
	free(rows.all);
}

void watch(pid_t pid)
{
	terminal_take();

	struct snapshot earlier = { 0 }, later = snapshot_take(pid);

	for (enum terminal_event event = TERMINAL_NEEDS_DRAWING; event != TERMINAL_QUIT;) {
		draw(&earlier, &later);
		event = terminal_wait(clock_now() + SECOND);
		if (event == TERMINAL_TIME_IS_UP) {
			snapshot_free(&earlier);
			earlier = later;
			later = snapshot_take(pid);
		}
	}
	snapshot_free(&earlier);
	snapshot_free(&later);
}
