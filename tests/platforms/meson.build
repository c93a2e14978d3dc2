test('platforms', executable('platforms', 'control_group.c', 'requirement.c', 'young.c',
    dependencies: internal_test),
  depends: executable('requirer', 'requirer.c', dependencies: static_client,
    link_args: '-Wl,--wrap=tam_libc_init'),
  kwargs: test_options)
