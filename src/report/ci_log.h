/* The log of a CI service, which takes some of the lines printed to it for commands. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum {
    CI_NONE,
    CI_GITHUB,
    CI_AZURE,
} CiService;

/* By its variables. */
CiService ci_service(void);

/* On such a service, spells one character of each would-be command as \uXXXX. That leaves JSON as
 * it was. `text` has to start a line. */
void ci_log_disarm(GString *text);

typedef struct {
    bool is_error; /* or else a warning */
    const char *title, *message;
    const char *file; /* relative to the checkout; may be NULL */
    int64_t line;
} Annotation;

/* Appends the command, as a line. */
void ci_log_annotate(GString *out, const Annotation *annotation);

/* Adds Markdown to the page of the job. Appends to `out` any command that this takes. */
bool ci_log_summarise(GString *out, const char *markdown, GError **error);

/* How many bytes of Markdown that page will still take. */
size_t ci_log_summary_room(void);

/* The resolved folder of the checkout. */
char *ci_checkout(void);
