// Linked statically, so no preloaded library sees the file that it writes.

#include <fcntl.h>

int main() { return creat("written", S_IRUSR) < 0 ? 1 : 0; }
