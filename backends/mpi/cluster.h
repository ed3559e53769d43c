#pragma once

#include <memory>

#include "backends/interface/backend.h"

namespace cnum {

// Every rank of the job makes one. `threads` are those of a rank. Throws Error if MPI is not installed.
std::unique_ptr<Backend> make_mpi_backend(int threads);

}  // namespace cnum
