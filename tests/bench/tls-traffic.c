/* Both ends of the benchmark of routes, in C so that they are not what is measured.
 *
 *   tls-traffic serve ADDRESS:PORT PEM      answers each "GET /SIZE" with SIZE bytes
 *   tls-traffic get HOST SIZE COUNT         on one connection; prints the nanoseconds a request */
#include <err.h>
#include <openssl/ssl.h>
#include <signal.h>
#include <string.h>
#include <time.h>

static char buffer[1 << 18];
static char body[1 << 18];

/* Each head comes in one record. */
static int read_head(SSL *ssl)
{
	int got = SSL_read(ssl, buffer, sizeof(buffer) - 1);
	buffer[got > 0 ? got : 0] = '\0';
	return got;
}

static void answer(SSL *ssl)
{
	while (read_head(ssl) > 0) {
		size_t left = strtoull(buffer + strlen("GET /"), NULL, 10);
		size_t head =
			(size_t)snprintf(buffer, sizeof(buffer),
					 "HTTP/1.1 200 OK\r\nContent-Length: %zu\r\n\r\n", left);
		size_t size = left < 1000 ? left : 1000;
		memcpy(buffer + head, body, size);
		int wrote = SSL_write(ssl, buffer, (int)(head + size));
		for (left -= size; wrote > 0 && left > 0; left -= size) {
			size = left < sizeof(body) ? left : sizeof(body);
			wrote = SSL_write(ssl, body, (int)size);
		}
	}
}

static void serve(const char *address, const char *pem)
{
	SSL_CTX *context = SSL_CTX_new(TLS_server_method());
	BIO *door = BIO_new_accept(address);
	if (!context || !door || SSL_CTX_use_certificate_chain_file(context, pem) != 1 ||
	    SSL_CTX_use_PrivateKey_file(context, pem, SSL_FILETYPE_PEM) != 1 ||
	    BIO_set_bind_mode(door, BIO_SOCK_REUSEADDR | BIO_SOCK_NODELAY) != 1 ||
	    BIO_do_accept(door) != 1)
		errx(1, "cannot serve %s", address);
	/* Text, which is slower to search for a secret than zeros are. */
	unsigned seed = 1;
	for (size_t i = 0; i < sizeof(body); i++)
		body[i] = (char)(' ' + rand_r(&seed) % 95);
	while (BIO_do_accept(door) == 1) {
		BIO *peer = BIO_pop(door);
		SSL *ssl = SSL_new(context);
		SSL_set_bio(ssl, peer, peer);
		if (SSL_accept(ssl) == 1)
			answer(ssl);
		SSL_free(ssl);
	}
}

static void fetch(SSL *ssl, const char *host, long long size)
{
	int length = snprintf(buffer, sizeof(buffer), "GET /%lld HTTP/1.1\r\nHost: %s\r\n\r\n",
			      size, host);
	int got = SSL_write(ssl, buffer, length) > 0 ? read_head(ssl) : 0;
	const char *end = strstr(buffer, "\r\n\r\n");
	if (got <= 0 || !end || strncmp(buffer, "HTTP/1.1 200", 12) != 0)
		errx(1, "the request failed: %.100s", buffer);
	for (size -= buffer + got - (end + 4); size > 0; size -= got)
		if ((got = SSL_read(ssl, buffer, sizeof(buffer))) <= 0)
			errx(1, "the body is cut short");
}

static long long now_ns(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static void get(const char *host, long long size, long long count)
{
	SSL_CTX *context = SSL_CTX_new(TLS_client_method());
	SSL *ssl = context ? SSL_new(context) : NULL;
	BIO *peer = BIO_new_connect(host);
	if (!ssl || !peer || count < 1 || BIO_set_conn_port(peer, "443") != 1 ||
	    BIO_set_conn_mode(peer, BIO_SOCK_NODELAY) != 1)
		errx(1, "cannot start");
	SSL_set_bio(ssl, peer, peer);
	if (SSL_set_tlsext_host_name(ssl, (char *)host) != 1 || SSL_connect(ssl) != 1)
		errx(1, "cannot connect to %s", host);
	fetch(ssl, host, 1);
	long long start = now_ns();
	for (long long i = 0; i < count; i++)
		fetch(ssl, host, size);
	printf("%lld\n", (now_ns() - start) / count);
	SSL_free(ssl);
	SSL_CTX_free(context);
}

int main(int argc, char **argv)
{
	(void)signal(SIGPIPE, SIG_IGN);
	if (argc == 4 && strcmp(argv[1], "serve") == 0)
		serve(argv[2], argv[3]);
	else if (argc == 5 && strcmp(argv[1], "get") == 0)
		get(argv[2], strtoll(argv[3], NULL, 10), strtoll(argv[4], NULL, 10));
	else
		errx(2, "usage: tls-traffic serve ADDRESS:PORT PEM | get HOST SIZE COUNT");
	return 0;
}
