/* What reading TRX and reading JUnit XML have in common. */
#pragma once
#include "import/read_request.h"
#include "import/xml_stream.h"

bool trx_read(ReadRequest *request, GError **error);
bool junit_read(ReadRequest *request, GError **error);

/* A result whose element is open. Any text may be NULL. */
typedef struct {
    char *suite, *storage; /* its label, or the path of its assembly */
    char *class_name, *method, *display_name, *machine;
    Outcome outcome;
    bool flaky; /* its tool ran it again until it passed */
    int64_t duration_usec;
    int64_t ended_at; /* since the Unix epoch; 0 when unknown */
    GString *message, *stack, *output, *error_output;
    GStrvBuilder *categories, *attachments;
    char *xml_event;
} Case;

Case *case_new(void);
void case_free(Case *item);

/* Adds `text`, which may be NULL, as further lines. */
void case_add_text(GString **to, const char *text);

typedef struct {
    ReadRequest *request;
    char *id, *machine;
    int64_t started_at, finished_at; /* since the Unix epoch; 0 when unknown */
    char *run_error;                 /* why the run is not green although no test failed */
    Tally tally;

    bool has_started, has_xml_events;
    bool is_part; /* of a whole, by its title */
    int64_t usec;
    GHashTable *labels;   /* of the suites so far, by label and by path */
    GHashTable *commands; /* the labels of suites whose tests have no class in their names */
} XmlReport;

XmlReport xml_report_new(ReadRequest *request);
void xml_report_clear(XmlReport *report);

/* From the root element. */
void xml_report_identify(XmlReport *report, const char **attributes);

/* `open` is the result that the comment is in, or NULL. */
void xml_report_comment(XmlReport *report, XmlStream *stream, const char *text, Case *open);

void xml_report_result(XmlReport *report, const Case *item);

/* After a whole document. */
void xml_report_finish(XmlReport *report);
