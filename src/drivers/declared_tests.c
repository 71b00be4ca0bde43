#include "drivers/declared_tests.h"

#include "base/collections.h"
#include "drivers/test_names.h"
#include "formats/filter/reach.h"

#include <string.h>

/* Here and below, any method with an attribute is taken for a test. */
size_t declared_tests_count(const Catalog *catalog)
{
    if (catalog->reflection == NULL)
        return 0;
    size_t count = 0;
    const MetaMember *last = NULL;
    for (EACH_AT(const Attribute, attribute, reflection_attributes(catalog->reflection))) {
        count += attribute->member != NULL && attribute->member != last;
        last = attribute->member;
    }
    return count;
}

static bool may_reach(const Catalog *catalog, const Filter *filter, const Attribute *attribute)
{
    const Framework *framework = catalog->framework;
    if (attribute->type == NULL)
        return false;
    /* Such a class's tests have names that do not begin with its own. */
    if (attribute->member == NULL && meta_named_argument(attribute->meta, "TestName") != NULL)
        return true;
    g_autofree char *class_name = name_of_class(attribute->type->name);
    bool has_arguments =
        strcmp(class_name, attribute->type->name) != 0 ||
        (framework->class_is_in_full_name &&
         attribute->meta->arguments->len + attribute->meta->type_arguments->len > 0) ||
        (framework->class_is_in_full_name && attribute->member != NULL &&
         attribute->member->attributes->len > 1);
    const char *method = attribute->member != NULL ? attribute->member->name : "";
    return filter_may_reach(filter, (DeclaredTest){class_name, method, has_arguments});
}

bool declared_tests_are_left_out(const Catalog *catalog, const char *filter_text)
{
    const Suite *suite = catalog->suite;
    if (!catalog->framework->declares_tests || catalog->has_live_names ||
        (suite->adapters != NULL && g_strv_length(suite->adapters) > 1))
        return false;
    g_autoptr(Filter) filter = catalog_parse_filter(catalog, filter_text);
    if (filter == NULL)
        return false;
    for (EACH_AT(const Attribute, attribute, reflection_attributes(catalog->reflection)))
        if (may_reach(catalog, filter, attribute))
            return false;
    g_autoptr(GPtrArray) types = reflection_partly_known_types(catalog->reflection);
    for (EACH(const MetaType, type, types)) {
        g_autofree char *class_name = name_of_class(type->name);
        if (filter_may_reach(filter, (DeclaredTest){class_name, "", true}))
            return false;
    }
    return true;
}
