sources += files(
  'disclaim.c',
  'ephemerons.c',
  'finalizers.c',
  'links.c',
  'places.c',
  'toggles.c',
  'weak.c',
)
