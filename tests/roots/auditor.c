// The least that LD_AUDIT accepts. The loader gives it a namespace of its own.
unsigned la_version(unsigned version)
{
    return version;
}
