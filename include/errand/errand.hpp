#pragma once

#include <errand/blocking.hpp>
#include <errand/call.hpp>
#include <errand/links.hpp>
#include <errand/message.hpp>
#include <errand/patterns.hpp>
#include <errand/pid.hpp>
#include <errand/process.hpp>
#include <errand/reason.hpp>
#include <errand/receive.hpp>
#include <errand/runtime.hpp>
#include <errand/scope.hpp>
#include <errand/send.hpp>
#include <errand/spawn.hpp>
#include <errand/time.hpp>
