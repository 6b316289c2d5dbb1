# Where an oracle runs Thrust on the host, leaving out Thrust's device half saves half the compile time.
thrust_on_host = ['-DTHRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP']

# Each folder adds its source, its README and any further nvcc flags under its own name.
scenarios = {}
subdir('async-copy-wait')
subdir('barrier-divergence')
subdir('block-scope-atomic')
subdir('cub-storage-reuse')
subdir('device-assert')
subdir('early-async-free')
subdir('float-atomic-order')
subdir('grid-barrier')
subdir('index-overflow')
subdir('last-block-fence')
subdir('lost-update')
subdir('misaligned-vector')
subdir('missing-stream-wait')
subdir('pinned-reuse')
subdir('printf-heisenbug')
subdir('profiler-replay')
subdir('shuffle-mask')
subdir('stale-heap')
subdir('unwritten-padding')
subdir('warp-synchronous')

foreach name, scenario : scenarios
  plugins += shared_module(name,
    cuda_object.process(scenario['source'], extra_args: scenario.get('flags', [])),
    name_prefix: '', link_language: 'cpp', dependencies: toolkit_runtime_dep,
    install: true, install_dir: support_dir / 'plugins')
  plugins += fs.copyfile(scenario['readme'][0], name + '.md', install: true, install_dir: support_dir / 'plugins')
endforeach
