#include "config/collect.h"

#include "base/collections.h"
#include "config/loggers.h"
#include "config/settings.h"
#include "formats/setting_value.h"

#define COLLECTORS "DataCollectionRunSettings/DataCollectors"
#define COLLECTOR_URI "datacollector://Microsoft/CoverletCodeCoverage/1.0"
#define MICROSOFT_URI "datacollector://Microsoft/CodeCoverage/2.0"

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

XmlNode *collect_parse(const char *text, GError **error)
{
    g_auto(GStrv) words = extension_split(text, error);
    if (words == NULL)
        return NULL;
    if (!text_is_word(words[0], COLLECTOR_NAME))
        return fail_null(
            error, EXIT_USAGE,
            "lanes cannot run the collector \"%s\"; give \"" COLLECTOR_NAME "\", which takes the "
            "package coverlet.collector, or --coverage under Microsoft.Testing.Platform",
            words[0]);
    g_autoptr(XmlNode) configuration = xml_new("Configuration");
    for (char **pair = words + 1; *pair != NULL; pair += 2) {
        if (!check_setting(pair[0], error))
            return NULL;
        xml_set(configuration, pair[0], pair[1]);
    }
    return g_steal_pointer(&configuration);
}

const XmlNode *collect_find(const XmlNode *settings, bool *out_is_enabled)
{
    *out_is_enabled = false;
    for (EACH(const XmlNode, collector, xml_children(settings, COLLECTORS))) {
        if (text_is_word(xml_attribute(collector, "friendlyName"), COLLECTOR_NAME) ||
            text_is_word(xml_attribute(collector, "uri"), COLLECTOR_URI)) {
            *out_is_enabled = !text_is_word(xml_attribute(collector, "enabled"), "false");
            return collector;
        }
        /* A setting after `--` makes one with no name. */
        if (collector->attributes->len == 0)
            return collector;
    }
    return NULL;
}

bool collect_check_formats(const char *formats, GError **error)
{
    g_auto(GStrv) names = g_strsplit(formats != NULL ? formats : "", ",", -1);
    for (char **name = names; *name != NULL; name++)
        if (!text_is_word(g_strstrip(*name), "cobertura") && **name != '\0')
            return fail(error, EXIT_USAGE,
                        "lanes writes coverage as Cobertura, and not as %s. Ask for cobertura "
                        "alone, which ReportGenerator converts",
                        *name);
    return true;
}

bool collect_has_microsoft(const XmlNode *settings)
{
    for (EACH(const XmlNode, collector, xml_children(settings, COLLECTORS))) {
        if ((text_is_word(xml_attribute(collector, "friendlyName"), "Code Coverage") ||
             text_is_word(xml_attribute(collector, "uri"), MICROSOFT_URI)) &&
            !text_is_word(xml_attribute(collector, "enabled"), "false"))
            return true;
    }
    return false;
}

bool hang_timeout_parse(const char *text, int64_t *out_usec, GError **error)
{
    int64_t usec = value_usec(text);
    if (usec < 0)
        return duration_parse(text, out_usec, error);
    *out_usec = usec;
    return true;
}
