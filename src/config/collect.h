/* What --collect and the runsettings ask of the data collectors of coverage. */
#pragma once
#include "formats/xml.h"

typedef enum {
    COLLECTOR_COVERLET,
    COLLECTOR_MICROSOFT,
    COLLECTOR_KINDS,
} CollectorKind;

/* "XPlat Code Coverage" and "Code Coverage". */
extern const char *const collector_names[COLLECTOR_KINDS];

/* The <Configuration> of each collector that is asked for; NULL for the others. */
typedef struct {
    XmlNode *configurations[COLLECTOR_KINDS];
} Collectors;

/* Adds one such as "XPlat Code Coverage;Exclude=[Foo]*", or several with a line each. */
bool collectors_add(Collectors *collectors, const char *text, GError **error);
void collectors_clear(Collectors *collectors);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Collectors, collectors_clear)

/* The collector's element in the runsettings, or NULL. */
const XmlNode *collect_find(const XmlNode *settings, CollectorKind kind, bool *out_is_enabled);

/* Adds each CoverageFormat of a list, which is joined by commas and may be NULL. */
bool collect_parse_formats(const char *list, unsigned *formats, GError **error);

/* A time as the blame collector reads it: "90s", "5min", "1.5hours", or milliseconds. */
bool hang_timeout_parse(const char *text, int64_t *out_usec, GError **error);
