// A shop's server, with about 300 MiB of products and a thread for each connection. A request
// renders a page of products and adds reviews. The client is a child process, which no collection
// stops.
#include "../programs/runtime.h"
#include "client.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <sys/wait.h>

enum { PRODUCTS_PER_THREAD = 80000, REVIEWS = 4, PER_PAGE = 32, REVIEWED = 4, TIME_LIMIT_S = 120 };

struct review {
    const char *author, *text;
};

struct product {
    const char *name;
    struct review *reviews[REVIEWS];
};

struct fragment {
    struct fragment *next;
    const char *markup;
};

static struct review *review_new(uint64_t *seed)
{
    const char *author = text_for(next_random(seed), 4 + below(seed, 20));
    return NEW(review, author, text_for(next_random(seed), 20 + skewed(seed, 1000)));
}

static uint64_t answer(struct product **products, uint64_t seed)
{
    struct fragment *page = NULL;
    for (int shown = 0; shown < PER_PAGE; shown++) {
        struct product *product = products[below(&seed, PRODUCTS_PER_THREAD)];
        if (shown < REVIEWED)
            product->reviews[below(&seed, REVIEWS)] = review_new(&seed);
        page = NEW(fragment, page, concatenate("<h2>", product->name));
        for (int i = 0; i < REVIEWS; i++) {
            const char *byline = concatenate("<li>", product->reviews[i]->author);
            page = NEW(fragment, page, concatenate(byline, product->reviews[i]->text));
        }
    }
    uint64_t bytes = 0;
    for (; page; page = page->next)
        bytes += strlen(page->markup);
    return bytes;
}

// Each thread has its own products, so that replies do not depend on how the threads take turns.
static void *serve(void *connection_pointer)
{
    int connection = *(int *)connection_pointer;
    uint64_t seed = 19;
    struct product **products = GC_MALLOC(PRODUCTS_PER_THREAD * sizeof *products);
    for (int i = 0; i < PRODUCTS_PER_THREAD; i++) {
        products[i] = NEW(product, .name = text_for(next_random(&seed), 10 + below(&seed, 50)));
        for (int review = 0; review < REVIEWS; review++)
            products[i]->reviews[review] = review_new(&seed);
    }
    send_word(connection, 0); // The greeting: the client waits for one from every thread.
    for (uint64_t request; receive_word(connection, &request);)
        send_word(connection, answer(products, request));
    return NULL;
}

// Connects through a port of 127.0.0.1 that the kernel chooses, and that is open for this alone.
static void connect_ends(int *client, int *server)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t length = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0), on = 1;
    *client = socket(AF_INET, SOCK_STREAM, 0);
    require(listener >= 0 && *client >= 0, "socket");
    require(bind(listener, (struct sockaddr *)&address, length) == 0, "bind");
    require(listen(listener, 1) == 0, "listen");
    require(getsockname(listener, (struct sockaddr *)&address, &length) == 0, "getsockname");
    require(connect(*client, (struct sockaddr *)&address, length) == 0, "connect");
    *server = accept(listener, NULL, NULL);
    require(*server >= 0, "accept");
    close(listener);
    setsockopt(*client, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    setsockopt(*server, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}

int main(void)
{
    int client_ends[CONNECTIONS], server_ends[CONNECTIONS];
    for (int i = 0; i < CONNECTIONS; i++)
        connect_ends(&client_ends[i], &server_ends[i]);
    pid_t client = fork();
    require(client >= 0, "fork");
    alarm(TIME_LIMIT_S);
    // Each process closes the other's ends, so that it notices when the other is gone.
    for (int i = 0; i < CONNECTIONS; i++)
        close(client ? client_ends[i] : server_ends[i]);
    if (client == 0)
        return run_client(client_ends);

    GC_INIT();
    pthread_t threads[CONNECTIONS];
    for (int i = 0; i < CONNECTIONS; i++)
        pthread_create(&threads[i], NULL, serve, &server_ends[i]);
    for (int i = 0; i < CONNECTIONS; i++)
        pthread_join(threads[i], NULL);
    int status;
    return waitpid(client, &status, 0) != client || status != 0;
}
