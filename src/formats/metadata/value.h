/* Private to metadata*.c: the arguments in an attribute's blob (II.23.3). */
#pragma once
#include "formats/metadata/signature.h"
#include "formats/metadata/types.h"

/* Of MetaValue, as far as `blob` can be read, kept in the pool. `parameters` are the
 * constructor's, of SignatureType. */
GPtrArray *values_read(Names *names, Span blob, const GArray *parameters);
