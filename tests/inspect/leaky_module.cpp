// A plug-in that leaks. It is built twice, with other names and frames of other sizes.
#include <cstdlib>

#ifndef SHELF
#define SHELF Shelf
#define BYTES 801
#endif

namespace shop
{

template <typename Item> struct SHELF {
    __attribute__((noinline)) static void restock(int count)
    {
        Item *volatile stock[BYTES];
        stock[0] = new Item[count];
        (void)stock;
    }
};

} // namespace shop

extern "C" void enter()
{
    shop::SHELF<char>::restock(BYTES);
    __asm__ volatile("");
}

extern "C" void keep(std::size_t bytes)
{
    static thread_local void *volatile kept[1000];
    kept[500] = std::malloc(bytes);
    static_cast<void>(kept);
}
