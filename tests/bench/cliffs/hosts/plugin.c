// A plugin with one thread-local word.
static __thread long calls;

long plugin(void)
{
    return ++calls;
}
