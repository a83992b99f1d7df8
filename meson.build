project(
  'regpath',
  'c', 'cython',
  meson_version: '>=1.3',
  default_options: ['buildtype=release', 'c_std=c11'],
)

py = import('python').find_installation(pure: false)
cc = meson.get_compiler('c')

checked = get_option('boundscheck') ? 'True' : 'False'
add_project_arguments(
  '-Xlanguage_level=3', '-Xcdivision=True', '-Xwraparound=False', '-Xauto_pickle=False',
  '-Xboundscheck=' + checked, '-Xinitializedcheck=' + checked,
  language: 'cython',
)
# None of these reorders arithmetic; they let loops with sqrt or a comparison vectorise.
add_project_arguments(
  cc.get_supported_arguments('-fno-math-errno', '-fno-trapping-math', '-ffp-contract=fast'),
  language: 'c',
)

subdir('regpath')

# Install the package's Python files only. Meson excludes by name, so list the others.
listing = [
  'import pathlib, sys',
  'root, kept = pathlib.Path(sys.argv[1]), (".py", ".pyi", ".typed")',
  'files = [f for f in root.rglob("*") if f.is_file() and f.suffix not in kept]',
  'print(*(f.relative_to(root).as_posix() for f in files), sep=chr(10))',
]
others = run_command(
  py, '-c', '; '.join(listing), meson.current_source_dir() / 'regpath', check: true,
)
install_subdir(
  'regpath',
  exclude_files: others.stdout().strip().splitlines(),
  install_dir: py.get_install_dir(),
  install_tag: 'python-runtime',
)
