/* The fuzzer is built from the whole sources of Warden's programs. libFuzzer's main must win. */
__attribute__((weak)) int main(int argc, char **argv);
