// A `run` for each kind of Call.
#pragma once

#include "backends/cuda/kernels/bins.h"
#include "backends/cuda/kernels/bits.h"
#include "backends/cuda/kernels/compact.h"
#include "backends/cuda/kernels/convolve.h"
#include "backends/cuda/kernels/fold.h"
#include "backends/cuda/kernels/fourier.h"
#include "backends/cuda/kernels/interpret.h"
#include "backends/cuda/kernels/lines.h"
#include "backends/cuda/kernels/multiply.h"
#include "backends/cuda/kernels/naive.h"
#include "backends/cuda/kernels/pool.h"
#include "backends/cuda/kernels/random.h"
#include "backends/cuda/kernels/rearrange.h"
#include "backends/cuda/kernels/regions.h"
#include "backends/cuda/kernels/spins.h"
#include "backends/cuda/kernels/uncoupled.h"
