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
install_subdir('regpath', install_dir: py.get_install_dir(), install_tag: 'python-runtime')
