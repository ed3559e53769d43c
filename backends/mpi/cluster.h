#pragma once

#include <functional>
#include <memory>

#include "backends/interface/backend.h"
#include "backends/mpi/transport/transport.h"

namespace cnum {

// Makes what computes a rank's part, given the rank among those on its machine.
using LocalMaker = std::function<std::shared_ptr<Backend>(int local_rank)>;

// Throws Error if MPI is not installed.
mpi::Transport& open_transport();

// Every rank of the job makes one. If `make_local` fails on any rank, this throws on all. `name` must outlive it.
std::unique_ptr<Backend> make_mpi_backend(std::string_view name, const LocalMaker& make_local,
                                          mpi::Transport& transport = open_transport());

}  // namespace cnum
