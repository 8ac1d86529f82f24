// All that a .cu file sees without asking. A C or C++ file gets the host's part.
#ifndef WHET_CUDA_RUNTIME_H
#define WHET_CUDA_RUNTIME_H

#define __CUDA_RUNTIME_H__

#include "host_defines.h"

#ifdef __CUDA__
#define __CUDACC__
// This comes first, so that the C++ library's using-declarations find the device's overloads.
#include "whet_library.h"
#endif

#include "cuda_runtime_api.h"
#include "whet_runtime_templates.h"

#ifdef __CUDA__
#include <assert.h>
#include <limits.h>
#include <math.h>
#include <new>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <utility>

#include "whet_atomics.h"
#include "whet_collectives.h"
#include "whet_intrinsics.h"
#include "whet_math.h"
#include "whet_unsupported.h"
#endif

#endif
