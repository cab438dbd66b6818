// Boost.JSON's own sources, so that a program need not link its library.

#include <boost/json/src.hpp>
