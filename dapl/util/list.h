/* A circular list whose links live in its members, so that adding one cannot fail. */
#pragma once

#include <stdbool.h>

/* The head of a list, or a member's link. A link that is on no list points to itself. */
struct list {
	struct list *next;
	struct list *previous;
};

#define list_for_each(link, head) for (struct list * (link) = (head)->next; (link) != (head); (link) = (link)->next)

static inline void list_init(struct list *list)
{
	list->next = list;
	list->previous = list;
}

static inline bool list_is_empty(const struct list *list)
{
	return list->next == list;
}

static inline void list_append(struct list *head, struct list *link)
{
	link->next = head;
	link->previous = head->previous;
	head->previous->next = link;
	head->previous = link;
}

static inline void list_remove(struct list *link)
{
	link->previous->next = link->next;
	link->next->previous = link->previous;
	list_init(link);
}
