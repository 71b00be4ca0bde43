/* Pictures of a lane's display. */
#pragma once
#include "services/start_plan.h"

/* A test's teardown usually closes its windows before its failure is known. So a Screen remembers
 * the last frame that showed anything. All zero to begin with. */
typedef struct {
    uint8_t *pixels; /* four bytes each; NULL when it holds no frame */
    uint32_t width, height;
} Screen;

/* Looks at the display that runs at `placement`. A blank frame replaces none. */
void screen_observe(Screen *screen, const Placement *placement);
void screen_forget(Screen *screen);

/* Writes the frame that it holds as a PNG file. */
bool screen_write(const Screen *screen, const char *path, GError **error);
