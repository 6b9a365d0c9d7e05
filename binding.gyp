# Builds the CPU addon where there is no CMake, with the flags that CMakeLists.txt reads.
{
  'variables': {
    'flags': ['<!@(grep "^-" native/flags.txt)', '-fexceptions', '-frtti', '-fvisibility=hidden'],
  },
  'targets': [
    {
      'target_name': 'serrate',
      'sources': ['<!@(find native -name "*.cc")'],
      'include_dirs': ['native', '<!(node -p "require(\'node-addon-api\').include_dir")'],
      'defines': ['NAPI_VERSION=8'],
      'cflags_cc!': ['-fno-exceptions', '-fno-rtti', '-std=gnu++17'],
      'cflags_cc': ['<@(flags)'],
      'xcode_settings': {'OTHER_CPLUSPLUSFLAGS': ['<@(flags)'], 'GCC_ENABLE_CPP_EXCEPTIONS': 'YES'},
      'conditions': [['OS=="linux"', {'ldflags': ['-Wl,-z,nodelete']}]],
    },
  ],
}
