# Where an oracle runs Thrust on the host, leaving out Thrust's device half saves half the compile time.
thrust_on_host = ['-DTHRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP']

# A scenario that names its `ptx` architecture has no code for older cards, and skips its variants there.
ptx_object = generator(nvcc, output: '@BASENAME@.o', depfile: '@BASENAME@.d',
  arguments: ['-std=c++20'] + plugin_nvcc_basics + cuda_object_arguments)

# Each folder adds its source, its README and any further nvcc flags under its own name.
scenarios = {}
subdir('async-copy-wait')
subdir('barrier-divergence')
subdir('block-scope-atomic')
subdir('cluster-exit')
subdir('cub-storage-reuse')
subdir('dependent-launch')
subdir('device-assert')
subdir('early-async-free')
subdir('float-atomic-order')
subdir('grid-barrier')
subdir('index-overflow')
subdir('last-block-fence')
subdir('lost-update')
subdir('mbarrier-phase')
subdir('misaligned-vector')
subdir('missing-stream-wait')
subdir('pinned-reuse')
subdir('printf-heisenbug')
subdir('profiler-replay')
subdir('proxy-fence')
subdir('shuffle-mask')
subdir('stale-graph-pointer')
subdir('stale-heap')
subdir('unwritten-padding')
subdir('warp-synchronous')
subdir('wgmma-wait')

foreach name, scenario : scenarios
  if scenario.has_key('ptx')
    object = ptx_object.process(scenario['source'], extra_args: '-gencode=arch=@0@,code=@0@'.format(scenario['ptx']))
  else
    object = cuda_object.process(scenario['source'], extra_args: scenario.get('flags', []))
  endif
  plugins += shared_module(name, object,
    name_prefix: '', link_language: 'cpp', dependencies: toolkit_runtime_dep,
    install: true, install_dir: support_dir / 'plugins')
  plugins += fs.copyfile(scenario['readme'][0], name + '.md', install: true, install_dir: support_dir / 'plugins')
endforeach
