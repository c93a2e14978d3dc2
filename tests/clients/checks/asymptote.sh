#!/bin/sh
# Asymptote allocates through the C++ headers' inlines, and frees most objects by hand.
set -eu
cat >main.asy <<'END'
struct Tree { Tree left, right; }
Tree grow(int depth) {
  Tree tree = new Tree;
  if (depth > 0) { tree.left = grow(depth - 1); tree.right = grow(depth - 1); }
  return tree;
}
int count(Tree tree) { return tree == null ? 0 : 1 + count(tree.left) + count(tree.right); }

path koch(pair a, pair b, int depth) {
  if (depth == 0) return a--b;
  pair step = (b - a) / 3, peak = a + step + rotate(60) * step;
  return koch(a, a + step, depth - 1) & koch(a + step, peak, depth - 1)
       & koch(peak, b - step, depth - 1) & koch(b - step, b, depth - 1);
}

Tree kept = grow(14);
path curve = koch((0, 0), (729, 0), 6);
int nodes = 0;
for (int i = 0; i < 40; ++i) nodes += count(grow(12));
draw(curve);
write(string(count(kept)) + " " + string(nodes) + " " + string(round(arclength(curve))));
END
HOME=$PWD GC_PRINT_STATS=1 GC_LOG_FILE=log \
    "$PREFIX/bin/tamis-run" asy -noView -tex none -f eps main.asy >output
grep -q "Tamis: collection 2 " log
echo "32767 327640 4096" | diff - output
[ "$(grep -c lineto main.eps)" = 4096 ]
