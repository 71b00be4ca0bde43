/* What stands in braces in a value of lanes.ini. */
#pragma once
#include <glib.h>

typedef struct {
    int lane;
    const char *config; /* the folder of lanes.ini */
    /* Of a service. Where they are 0 and NULL, their placeholders stay as they are. */
    int port;
    const char *data;
} Placeholders;

/* Replaces {config}, {data}, {port}, {lane} and sums of products such as {8000+10*lane}. Any other
 * braces, and those after a $, are text. */
char *placeholders_expand(const char *text, const Placeholders *values);
