// The options that genes and dynamics share.
#pragma once

#include <vector>

#include "vm/instructions/call.h"

namespace cnum {

inline constexpr std::string_view kNoiseNeverSettles =
    "a network with noise() never settles; give it a time, and no settled=";

Parameter time_operand();
// For networks with several layers.
Parameter start_option();
Parameter traced_layers_option();
// `own`, then those that every network takes.
std::vector<Parameter> with_stepping_options(std::vector<Parameter> own);

// The joint shape of these values and the call's mask. Throws Error if they do not fit, or are all numbers.
Shape network_shape(const Call& call, std::span<const Value> values);

// Throws Error if one step looks further than a back end allows.
void check_reach(const Margin& reach);

// The call's, the definition's, or that of --dt.
std::optional<double> given_dt(const Call& call);

// All but the step and the boundary. Read it before the tracer's boundary is set, as it computes the mask.
Stepping stepping_of(const Call& call, const Shape& shape);

// Warns if the call gives a number for a start that needs= says must be another, or an image.
void check_start(const Call& call, const Value& start);

// Throws Error if they are too many.
std::int64_t equal_steps_in(double time, double dt);

}  // namespace cnum
