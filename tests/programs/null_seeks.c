// Seeks 111 times on each of two descriptors for /dev/null, and prints every call.
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

int main(void) {
  const int descriptors[] = {open("/dev/null", O_RDONLY), open("/dev/null", O_RDWR)};

  for (int offset = 0; offset < 111; ++offset) {
    const int whence = offset / 2 % 2 ? SEEK_CUR : SEEK_SET;
    for (int writable = 0; writable < 2; ++writable) {
      lseek(descriptors[writable], offset, whence);
      printf("seek writable=%d offset=%d orig=%d\n", writable, offset, whence);
    }
  }
  return 0;
}
