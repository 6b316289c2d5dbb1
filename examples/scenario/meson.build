project('my-bug', meson_version: '>=1.0.1')

heisenlab = dependency('heisenlab')
paths = {}
foreach name : ['includedir', 'plugindir', 'runner', 'nvcc']
  paths += {name: heisenlab.get_variable(name).replace('\\ ', ' ')}  # pkg-config escapes spaces.
endforeach

plugin = custom_target('plugin',
  input: 'scenario.cu', output: 'my-bug.so', depfile: 'my-bug.d',
  command: [find_program(paths['nvcc'], 'nvcc'), heisenlab.get_variable('nvcc_flags').split(),
    '-I', paths['includedir'], '-shared', '-MD', '-MF', '@DEPFILE@',
    meson.current_source_dir() / 'scenario.cu', '-o', '@OUTPUT@'],
  install: true, install_dir: paths['plugindir'])

# `scenario-runner show` prints the text that lies beside the plugin.
import('fs').copyfile('README.md', 'my-bug.md', install: true, install_dir: paths['plugindir'])

test('my-bug', find_program(paths['runner']), args: ['run', '--plugin', plugin], timeout: 300)
