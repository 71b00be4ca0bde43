/* What stands in braces in a value of lanes.ini. */
#pragma once
#include <glib.h>
#include <stdbool.h>

typedef struct {
    int lane;
    const char *config; /* the folder of lanes.ini */
    /* Where these are 0 and NULL, their placeholders stay as they are. */
    const char *run; /* its id */
    int port;
    const char *data, *database;
    char **environment;
} Placeholders;

/* Replaces {config}, {run}, {port}, {data}, {database}, {env.NAME}, {lane} and sums of products
 * such as {8000+10*lane}. Any other braces, and those after a $, are text. */
char *placeholders_expand(const char *text, const Placeholders *values);

/* Whether one of the words, which may be NULL, has that placeholder: "port". */
bool placeholders_include(char *const *words, const char *name);

/* Adds the NAME of each {env.NAME}. */
void placeholders_add_variables(GStrvBuilder *names, const char *text);
