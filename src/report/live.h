/* What each lane is running, and how far the run is. */
#pragma once
#include "report/digest.h"
#include "report/page.h"

typedef struct Live Live;

/* Borrows `digest`, which the caller keeps up to date. */
Live *live_new(const Digest *digest);
void live_free(Live *live);
void live_add(Live *live, const Event *event);

/* One line: the time, the counts and the time left. */
void live_print_progress(const Live *live, Page *page, int64_t usec);

/* A line for each lane and then the progress, in at most `height` lines, which is at least 1. */
void live_print_block(const Live *live, Page *page, int64_t usec, int height);
