// A ray tracer in which every vector is an object. Each frame of an animation builds a tree of
// bounding spheres, and two threads then draw alternate rows.
#include "runtime.h"

enum { FRAMES = 6, DEPTH = 6, BRANCHES = 7, SIDE = 300, BOUNCES = 2, THREADS = 2 };

struct point {
    double x, y, z;
};

struct sphere {
    struct point *centre;
    double radius;
    struct vector inside; // Empty unless it only bounds others.
};

struct hit {
    const struct sphere *sphere;
    double distance;
};

static struct sphere *scene;
static unsigned char **film;

static struct point *point_new(double x, double y, double z)
{
    struct point *point = GC_MALLOC_ATOMIC(sizeof *point);
    *point = (struct point){x, y, z};
    return point;
}

static struct point *step(const struct point *from, const struct point *along, double times)
{
    return point_new(from->x + along->x * times, from->y + along->y * times,
                     from->z + along->z * times);
}

static double dot(const struct point *a, const struct point *b)
{
    return a->x * b->x + a->y * b->y + a->z * b->z;
}

static struct sphere *build(struct point *centre, double radius, int depth, uint64_t *seed)
{
    struct sphere *sphere = NEW(sphere, .centre = centre, .radius = radius);
    for (int i = 0; depth && i < BRANCHES; i++) {
        double x = below(seed, 201), y = below(seed, 201), z = below(seed, 201);
        struct point *offset = point_new(x - 100, y - 100, z - 100);
        push(&sphere->inside,
             build(step(centre, offset, radius / 260), radius / 3, depth - 1, seed));
    }
    return sphere;
}

// The nearest hit so far. A ray hits a sphere where it passes closest to the centre.
static struct hit *trace(const struct sphere *sphere, const struct point *origin,
                         const struct point *direction, struct hit *nearest)
{
    struct point *to_centre = step(sphere->centre, origin, -1);
    double distance = dot(to_centre, direction) / dot(direction, direction);
    struct point *miss = step(to_centre, direction, -distance);
    if (dot(miss, miss) > sphere->radius * sphere->radius)
        return nearest;
    if (!sphere->inside.count && distance > 1e-3 && (!nearest || distance < nearest->distance))
        return NEW(hit, sphere, distance);
    for (size_t i = 0; i < sphere->inside.count; i++)
        nearest = trace(sphere->inside.items[i], origin, direction, nearest);
    return nearest;
}

static unsigned shade(const struct point *origin, const struct point *direction, int bounces)
{
    struct hit *hit = trace(scene, origin, direction, NULL);
    if (!hit || bounces == 0)
        return hit ? 20 : 200;
    struct point *at = step(origin, direction, hit->distance);
    struct point *normal = step(at, hit->sphere->centre, -1);
    return 10 + shade(at, step(direction, normal, 2 / hit->sphere->radius), bounces - 1) / 2;
}

static void *draw(void *first_row)
{
    for (uintptr_t y = (uintptr_t)first_row; y < SIDE; y += THREADS) {
        film[y] = GC_MALLOC_ATOMIC(SIDE);
        for (int x = 0; x < SIDE; x++) {
            struct point *direction = point_new(0.4 * x / SIDE - 0.2, 0.4 * y / SIDE - 0.2, 1);
            film[y][x] = shade(point_new(0, 0, -3), direction, BOUNCES);
        }
    }
    return NULL;
}

int main(void)
{
    GC_INIT();
    uint64_t seed = 108, sum = 0;
    for (int frame = 0; frame < FRAMES; frame++) {
        scene = build(point_new(0, 0, 0), 1, DEPTH, &seed);
        film = GC_MALLOC(SIDE * sizeof *film);
        pthread_t threads[THREADS];
        for (uintptr_t i = 0; i < THREADS; i++)
            pthread_create(&threads[i], NULL, draw, (void *)i);
        for (int i = 0; i < THREADS; i++)
            pthread_join(threads[i], NULL);
        for (int pixel = 0; pixel < SIDE * SIDE; pixel++)
            sum = sum * 3 + film[pixel / SIDE][pixel % SIDE];
    }
    return report(sum);
}
