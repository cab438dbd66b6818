#pragma once

#include <errand/errand.hpp>
#include <errand/probe.hpp>
#include <errand/simulate.hpp>
