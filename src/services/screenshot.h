/* Pictures of a lane's display. */
#pragma once
#include "services/recipe.h"

/* Writes the screen of the display that runs at `placement` as a PNG file. */
bool screenshot_write(const Placement *placement, const char *path, GError **error);
