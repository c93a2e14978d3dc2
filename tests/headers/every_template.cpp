// Instantiates what the C++ headers define. It passes by compiling.
#include "every_macro.c" // NOLINT(bugprone-suspicious-include): to compile it as C++.

#include <gc/gc_allocator.h>
#include <gc_cpp.h>

#include <list>
#include <vector>

#ifdef GC_NAMESPACE
using namespace boehmgc;
#endif

struct point {
    int x, y;
};
GC_DECLARE_PTRFREE(point);

struct node : gc {
    std::list<node, gc_allocator<node>> children;
    std::vector<point, gc_allocator_ignore_off_page<point>> points;
    std::vector<node *, traceable_allocator<node *>> others;
};

struct resource : gc_cleanup {
};

void allocate_objects(GCCleanUpFunc cleanup)
{
    node *parent = new node;
    parent->children.emplace_back();
    parent->points.resize(2);
    parent->others.push_back(new (NoGC) node(*parent));
    delete parent;
    sink = new resource[2];
    sink = new (PointerFreeGC) int[2];
    sink = new (UseGC, cleanup) point;
    gc_allocator<void> untyped;
    sink = gc_allocator<long>(untyped).allocate(1);
}
