// Accesses to emulated TLS, to be timed. It is built once for each runtime.
static _Thread_local volatile unsigned a, b, c, d, e, f, g, h;
_Thread_local volatile unsigned exported;

void touch_one(void)
{
    a++;
}

void touch_eight(void)
{
    a++, b++, c++, d++, e++, f++, g++, h++;
}

void touch_exported(void)
{
    exported++;
}
