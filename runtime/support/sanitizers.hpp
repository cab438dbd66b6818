#pragma once

// GCC defines a macro for each sanitizer; Clang answers __has_feature.
#ifdef __has_feature
#define ERRAND_HAS_FEATURE(feature) __has_feature(feature)
#else
#define ERRAND_HAS_FEATURE(feature) 0
#endif

#if defined(__SANITIZE_ADDRESS__) || ERRAND_HAS_FEATURE(address_sanitizer)
#define ERRAND_ASAN 1
#else
#define ERRAND_ASAN 0
#endif

#if defined(__SANITIZE_THREAD__) || ERRAND_HAS_FEATURE(thread_sanitizer)
#define ERRAND_TSAN 1
#else
#define ERRAND_TSAN 0
#endif
