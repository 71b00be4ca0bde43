#include "drivers/frameworks/framework.h"

const Framework *framework_of(const Suite *suite)
{
    static const Framework unknown = {0};
    static const Framework *const frameworks[] = {
        [FRAMEWORK_OTHER] = &unknown,           [FRAMEWORK_XUNIT2] = &xunit2_framework,
        [FRAMEWORK_XUNIT3] = &xunit3_framework, [FRAMEWORK_NUNIT] = &nunit_framework,
        [FRAMEWORK_MSTEST] = &mstest_framework, [FRAMEWORK_TUNIT] = &tunit_framework,
    };
    return frameworks[suite->framework];
}
