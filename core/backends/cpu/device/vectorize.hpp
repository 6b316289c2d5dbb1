#pragma once

/// Compiles a function for AVX2 as well as portably; the loader picks one. The sanitizers start later
/// than that choice is made, so their builds are portable only. GCC 12 takes such a function to throw
/// nothing, so it must not.
#if defined(__x86_64__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__) && \
    !defined(__clang__)
#define HEISEN_VECTORIZED [[gnu::target_clones("arch=x86-64-v3", "default")]]
#else
#define HEISEN_VECTORIZED
#endif
