// Runs a command line, and reads its output through a Windows pipe until the end, as an agent or a script does.
#include <stdio.h>

int main(int count, char **words) {
  FILE *output = _popen(words[1], "rb");
  for (int byte; (byte = fgetc(output)) != EOF;) putchar(byte);
  return _pclose(output);
}
