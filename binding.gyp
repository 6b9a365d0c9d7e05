# Builds the CPU addon where there is no CMake, with the flags and the targets of CMakeLists.txt.
{
  'variables': {
    'flags': ['<!@(grep "^-" native/flags.txt)', '-fexceptions', '-frtti', '-fvisibility=hidden'],
    'has_tests': '<!(test -d test/native && echo yes || echo no)',
  },
  'target_defaults': {
    'include_dirs': ['native', '<!(node -p "require(\'node-addon-api\').include_dir")'],
    'defines': ['NAPI_VERSION=8'],
    'cflags_cc!': ['-fno-exceptions', '-fno-rtti', '-std=gnu++17'],
    'cflags_cc': ['<@(flags)'],
    'xcode_settings': {'OTHER_CPLUSPLUSFLAGS': ['<@(flags)'], 'GCC_ENABLE_CPP_EXCEPTIONS': 'YES'},
    'conditions': [['OS=="linux"', {'ldflags': ['-Wl,-z,nodelete'], 'libraries': ['-ldl']}]],
  },
  'targets': [
    {
      'target_name': 'objects',
      'type': 'static_library',
      'sources': ['<!@(find native -name "*.cc" ! -path native/binding/module.cc)'],
    },
    {'target_name': 'serrate', 'dependencies': ['objects'], 'sources': ['native/binding/module.cc']},
  ],
  'conditions': [
    ['has_tests=="yes"', {
      'targets': [
        {'target_name': 'serrate_test', 'dependencies': ['objects'], 'sources': ['<!@(find test/native -name "*.cc" 2>/dev/null || true)']},
      ],
    }],
  ],
}
