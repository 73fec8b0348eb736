// All that a program needs to run workloads.
#pragma once

#include "yoke/access.hpp"
#include "yoke/array.hpp"
#include "yoke/buffer.hpp"
#include "yoke/error.hpp"
#include "yoke/observer.hpp"
#include "yoke/runtime.hpp"
#include "yoke/workload.hpp"
