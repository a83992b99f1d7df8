kernels = [
  '_callback', '_cd', '_cg', '_cholesky', '_columns', '_cox', '_incomplete', '_incumbents',
  '_ista', '_lapack', '_likelihood', '_loss', '_neighbours', '_newton', '_objective', '_paged',
  '_penalty', '_qr', '_ranks', '_shifts', '_simd', '_sparse', '_team', '_tree', '_workspace',
]
foreach name : kernels
  py.extension_module(name, name + '.pyx', subdir: 'regpath', install: true)
endforeach

# These are compiled once per instruction set; _simd chooses among them at import.
vectorised = ['_bnb', '_loops', '_pdas', '_rounding', '_scan', '_screen']
levels = {'baseline': []}
if host_machine.cpu_family() == 'x86_64' and cc.get_argument_syntax() == 'gcc'
  levels += {
    'avx2': ['-mavx2', '-mfma'],
    'avx512': [
      '-mavx512f', '-mavx512bw', '-mavx512dq', '-mavx512vl', '-mfma', '-mprefer-vector-width=512',
    ],
  }
endif
foreach name : vectorised
  foreach level, flags : levels
    py.extension_module(
      name + '_' + level,
      name + '.pyx',
      c_args: flags,
      cython_args: ['--module-name', 'regpath.' + name + '_' + level],
      subdir: 'regpath',
      install: true,
    )
  endforeach
endforeach
