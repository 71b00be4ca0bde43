#include "run/slot/write_back.h"
