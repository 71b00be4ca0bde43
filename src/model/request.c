#include "model/request.h"

#include "base/collections.h"

Request *request_new(HostMode mode, GPtrArray *tests)
{
    return NEW(Request, mode, g_ptr_array_ref(tests), table_by_text(NULL), table_by_text(NULL));
}

Request *request_for_everything(GPtrArray *tests)
{
    Request *request = request_new(HOST_MODE_ROWS, tests);
    request->is_everything = true;
    return request;
}

void request_free(Request *request)
{
    if (request == NULL)
        return;
    g_ptr_array_unref(request->tests);
    g_hash_table_unref(request->whole_classes);
    g_hash_table_unref(request->whole_methods);
    g_free(request);
}

bool request_has_class(const Request *request, const Test *test)
{
    return g_hash_table_contains(request->whole_classes, test->class_name);
}

bool request_has_method(const Request *request, const Test *test)
{
    g_autofree char *key = test_method_key(test);
    return request->is_everything || g_hash_table_contains(request->whole_methods, key);
}
