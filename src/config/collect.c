#include "config/collect.h"

#include "base/collections.h"
#include "config/loggers.h"
#include "config/settings.h"
#include "formats/setting_value.h"
#include "model/coverage.h"

#define COLLECTORS "DataCollectionRunSettings/DataCollectors"

const char *const collector_names[] = {"XPlat Code Coverage", "Code Coverage"};
static const char *const collector_uris[] = {"datacollector://Microsoft/CoverletCodeCoverage/1.0",
                                             "datacollector://Microsoft/CodeCoverage/2.0"};

/* A newer coverlet may have more settings, so only what is close to a known one is a slip. */
static bool check_setting(const char *name, GError **error)
{
    static const char *const known[] = {"Format",
                                        "Include",
                                        "Exclude",
                                        "ExcludeByFile",
                                        "ExcludeByAttribute",
                                        "IncludeDirectory",
                                        "SingleHit",
                                        "UseSourceLink",
                                        "IncludeTestAssembly",
                                        "SkipAutoProps",
                                        "DeterministicReport",
                                        "DoesNotReturnAttribute",
                                        "ExcludeAssembliesWithoutSources",
                                        NULL};
    size_t distance;
    const char *nearest = text_nearest(name, known, &distance);
    bool is_slip = distance <= 2 && !text_is_word(name, nearest);
    return (!is_slip && g_regex_match_simple("^[A-Za-z]+$", name, G_REGEX_RAW, 0)) ||
           fail(error, EXIT_USAGE, "\"%s\" is no setting of coverlet, such as %s", name, nearest);
}

static bool add_collector(Collectors *collectors, const char *text, GError **error)
{
    g_auto(GStrv) words = extension_split(text, error);
    if (words == NULL)
        return false;
    CollectorKind kind = 0;
    while (kind < COLLECTOR_KINDS && !text_is_word(words[0], collector_names[kind]))
        kind++;
    if (kind == COLLECTOR_KINDS)
        return fail(error, EXIT_USAGE,
                    "lanes cannot run the collector \"%s\"; it runs \"%s\" and \"%s\"", words[0],
                    collector_names[0], collector_names[1]);
    if (collectors->configurations[kind] == NULL)
        collectors->configurations[kind] = xml_new("Configuration");
    for (char **pair = words + 1; *pair != NULL; pair += 2) {
        if (kind == COLLECTOR_COVERLET && !check_setting(pair[0], error))
            return false;
        if (!text_matches("^[a-z]\\w*(\\.[a-z]\\w*)*$", pair[0]))
            return fail(error, EXIT_USAGE, "\"%s\" is no setting, such as Format", pair[0]);
        xml_set(collectors->configurations[kind],
                text_is_word(pair[0], "Format") ? "Format" : g_strdelimit(pair[0], ".", '/'),
                pair[1]);
    }
    return true;
}

bool collectors_add(Collectors *collectors, const char *text, GError **error)
{
    g_auto(GStrv) lines = g_strsplit(text != NULL ? text : "", "\n", -1);
    for (char **line = lines; *line != NULL; line++)
        if (!add_collector(collectors, *line, error))
            return false;
    return true;
}

void collectors_clear(Collectors *collectors)
{
    for (CollectorKind kind = 0; kind < COLLECTOR_KINDS; kind++)
        g_clear_pointer(&collectors->configurations[kind], xml_free);
}

const XmlNode *collect_find(const XmlNode *settings, CollectorKind kind, bool *out_is_enabled)
{
    *out_is_enabled = false;
    for (EACH(const XmlNode, collector, xml_children(settings, COLLECTORS))) {
        if (text_is_word(xml_attribute(collector, "friendlyName"), collector_names[kind]) ||
            text_is_word(xml_attribute(collector, "uri"), collector_uris[kind])) {
            *out_is_enabled = !text_is_word(xml_attribute(collector, "enabled"), "false");
            return collector;
        }
        /* A setting after `--` makes one with no name. */
        if (collector->attributes->len == 0)
            return collector;
    }
    return NULL;
}

bool collect_parse_formats(const char *list, unsigned *formats, GError **error)
{
    g_auto(GStrv) names = g_strsplit(list != NULL ? list : "", ",", -1);
    for (char **name = names; *name != NULL; name++) {
        size_t bit = 0;
        g_strstrip(*name);
        while (coverage_format_names[bit] != NULL &&
               !text_is_word(*name, coverage_format_names[bit]))
            bit++;
        if (coverage_format_names[bit] != NULL)
            *formats |= 1U << bit;
        else if (!text_is_word(*name, "cobertura") && **name != '\0')
            return fail(error, EXIT_USAGE,
                        "%s is no format of coverage. coverlet has cobertura, opencover, lcov, "
                        "json and teamcity, and Microsoft's tool has cobertura, coverage and xml",
                        *name);
    }
    return true;
}

bool hang_timeout_parse(const char *text, int64_t *out_usec, GError **error)
{
    int64_t usec = value_usec(text);
    if (usec < 0)
        return duration_parse(text, out_usec, error);
    *out_usec = usec;
    return true;
}
