/* Standard output that cannot stall or end a run. What a slow reader has not taken waits in
 * memory, up to a bound; after a write error everything is dropped. */
#pragma once
#include <glib.h>
#include <stdbool.h>

typedef struct Outlet Outlet;

/* `fd` stays the caller's, and keeps its flags. */
Outlet *outlet_new(int fd);
void outlet_free(Outlet *outlet);

/* Writes `text` after what is waiting, in one write where the reader has room. */
void outlet_write(Outlet *outlet, const GString *text);

/* Writes what the reader has room for. True when nothing is left waiting. */
bool outlet_pump(Outlet *outlet);

/* Whether so much is waiting that the caller should leave out what it can. */
bool outlet_is_swamped(const Outlet *outlet);

/* Waits until all is written, or a signal comes, or the reader takes nothing for too long: a moment
 * if `hurried`, else seconds on a non-blocking descriptor, and for ever on a blocking one. */
void outlet_drain(Outlet *outlet, bool hurried);
