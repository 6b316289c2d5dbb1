// What crosses between a scenario plugin and Heisenlab: C structs and function pointers, nothing else.
// Authors use <heisen/scenario.cuh>, which is a header over this one.
//
// Every struct starts with its own size. Fields are only ever added beyond that size (never in its
// padding), and zero means "as before", so that a later Heisenlab can load every plugin of the same ABI.
#pragma once

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define HEISEN_ABI 1

enum heisen_buffer_use {
  HEISEN_INPUT,      // Holds `contents`, and trials only read it.
  HEISEN_STATE,      // Holds `contents` again at the start of every trial.
  HEISEN_OUTPUT,     // Holds garbage, and counts as never written, at the start of every trial.
  HEISEN_REFERENCE,  // For an oracle's own work. Nothing is done to it.
};

typedef struct heisen_buffer {
  uint32_t size;
  uint32_t use;
  const char* name;
  uint64_t count;
  uint64_t element_bytes;
  const void* contents;  // Host memory, copied at once.
} heisen_buffer;

enum heisen_test { HEISEN_EQUAL, HEISEN_NEAR, HEISEN_SAME_ELEMENTS, HEISEN_PREDICATE };
enum heisen_format { HEISEN_UNSIGNED, HEISEN_SIGNED, HEISEN_FLOATING };

typedef struct heisen_oracle {
  uint32_t size;
  uint32_t test;
  uint32_t format;
  uint32_t element_bytes;  // 1, 2, 4 or 8.
  const void* actual;      // Within a heisen_buffer.
  uint64_t count;
  const void* expected;  // Host or device memory, copied at once.
  uint64_t expected_count;
  double absolute_tolerance;
  double relative_tolerance;
  // A predicate enqueues work that sets passed[i] to 1 or 0 for each element.
  const char* description;
  void* context;
  void (*judge)(void* context, uint8_t* passed, void* stream);
  const char* file;
  uint32_t line;
} heisen_oracle;

typedef struct heisen_trial {
  uint32_t size;
  void* context;
  void (*run)(void* context, void* stream);
  void (*release)(void* context);
} heisen_trial;

// The engine, as a variant's set-up sees it. It lives until the trial is released. A call that fails
// returns 0 and keeps the reason; the set-up should then return.
typedef struct heisen_host {
  uint32_t size;
  void* engine;
  uint64_t seed;
  int (*parameter)(void* engine, const char* name, double* value);
  void* (*allocate)(void* engine, const heisen_buffer* buffer);
  void* (*add_stream)(void* engine);
  int (*add_oracle)(void* engine, const heisen_oracle* oracle);
  int (*set_trial)(void* engine, const heisen_trial* trial);
  // Says that the set-up, or later a trial, could not do its work.
  void (*fail)(void* engine, const char* why);
  // Says that a buggy variant may pass every trial on the device at hand.
  int (*device_cannot_show)(void* engine, const char* why);
  // Says that the device lacks what the variant needs. The set-up then gives no trial.
  int (*skip)(void* engine, const char* why);
} heisen_host;

typedef struct heisen_parameter {
  uint32_t size;
  uint32_t is_integer;
  const char* name;
  const char* help;
  double value;
  double low;
  double high;
} heisen_parameter;

typedef struct heisen_variant {
  uint32_t size;
  uint32_t is_buggy;
  uint32_t kind;  // A heisen::Kind, when it is buggy.
  uint32_t is_self_contained;
  const char* name;
  const char* gpu_cannot_show;  // Why a GPU may pass every trial in spite of the bug, or null.
  uint64_t most_default_trials;
  void* context;
  void (*set_up)(void* context, const heisen_host* host);
  const char* file;
  uint32_t line;
} heisen_variant;

typedef struct heisen_scenario {
  uint32_t size;
  uint32_t replay_passes;  // Above 1: its kernels must bear being launched this often in a row.
  const char* name;
  const char* summary;
} heisen_scenario;

// Each call copies what it is given. A variant's context must last as long as the plugin is loaded.
typedef struct heisen_registry {
  uint32_t size;
  void* context;
  void (*set_scenario)(void* context, const heisen_scenario* scenario);
  void (*add_tag)(void* context, const char* tag);
  void (*add_parameter)(void* context, const heisen_parameter* parameter);
  void (*add_variant)(void* context, const heisen_variant* variant);
  void (*fail)(void* context, const char* why);
} heisen_registry;

// A plugin exports one of these under the name heisen_plugin.
typedef struct heisen_entry {
  uint32_t size;
  uint32_t abi;
  void (*describe)(const heisen_registry* registry);  // Called once. It makes no CUDA call.
} heisen_entry;

#ifdef __cplusplus
}
#endif
