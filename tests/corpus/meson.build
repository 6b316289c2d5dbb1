# Whole programs with known verdicts, built once for all suites. Each prints "ok" on an H200; those in
# cases/ hold a bug, and print it when given the argument "fixed".
compile_program = [nvcc, '-std=c++20', '--extended-lambda', '-g', '-cudart=shared', '@INPUT@', '-o', '@OUTPUT@']

corpus_cases = [
  'async_copy_pending_at_epilogue',
  'atomic_then_reread',
  'barrier_in_branch',
  'block_scope_atomic_across_blocks',
  'free_async_while_other_stream_reads',
  'full_mask_shuffle_in_partial_warp',
  'heap_accumulate',
  'idle_warp_leaves_partial_unwritten',
  'indexed_increment',
  'last_block_sum_no_acquire',
  'oversized_block',
  'pinned_result_read_before_sync',
  'reduce_storage_reused_in_loop',
  'reset_by_first_thread',
  'spin_barrier_grid_not_resident',
  'stencil_in_place',
  'steps_on_two_streams',
  'tile_stride_overlap',
  'warp_scan_overruns_shared_array',
  'workspace_cleared_on_default_stream',
  'zero_weight_times_unwritten_cache',
]
corpus_programs = [
  'async_copy',
  'coop_groups',
  'cub_block',
  'cub_histogram',
  'cub_radix_sort',
  'cub_scan',
  'cub_select',
  'cuda_atomic',
  'device_libc',
  'half_bf16',
  'plain_kernels',
  'thrust_in_place',
  'thrust_reduce',
  'thrust_reduce_by_key',
  'thrust_scan',
  'thrust_select',
  'thrust_sort',
  'thrust_transform',
]

corpus = []
corpus_by_name = {}
foreach name : corpus_cases + corpus_programs
  # A cubin gives the register counts that launch limits need, but takes long for Thrust's kernels.
  built = custom_target('corpus-' + name, output: name, depend_files: 'programs/check.h',
    input: (name in corpus_cases ? 'cases' : 'programs') / name + '.cu',
    command: [compile_program, nvcc_werror, '-lineinfo', name in corpus_cases ? '-arch=sm_90' : '-arch=compute_90'])
  corpus += built
  corpus_by_name += {name: built}
endforeach
