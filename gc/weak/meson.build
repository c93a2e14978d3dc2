sources += files(
  'disclaim.c',
  'ephemerons.c',
  'finalizers.c',
  'links.c',
  'toggles.c',
  'weak.c',
)
