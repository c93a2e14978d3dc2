sources += files(
  'disclaim.c',
  'ephemerons.c',
  'finalizers.c',
  'links.c',
  'places.c',
  'retained.c',
  'share.c',
  'toggles.c',
  'weak.c',
)
