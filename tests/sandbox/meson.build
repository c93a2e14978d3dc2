test('sandbox', executable('sandbox', 'profiles.c', 'refusals.c', 'trace.c', dependencies: unit_test),
  depends: [
    executable('subject', 'subject.c', 'refuse.c', dependencies: client, export_dynamic: true),
    shared_module('native', '../tls/holder.c', dependencies: client, name_prefix: ''),
    custom_target(input: '../tls/holder.c', output: 'hidden.so',
      command: [clang, '-femulated-tls', '-shared', '-fPIC', '-static-libgcc', as_unlinked]),
  ],
  kwargs: test_options)
