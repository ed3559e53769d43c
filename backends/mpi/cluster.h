#pragma once

#include <memory>

#include "backends/interface/backend.h"

namespace cnum {

// Every rank of the job makes one. `local` computes the rank's part. Throws Error if MPI is not installed.
std::unique_ptr<Backend> make_mpi_backend(std::shared_ptr<Backend> local);

}  // namespace cnum
