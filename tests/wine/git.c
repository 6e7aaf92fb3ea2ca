// A git.exe for Wine, which hands its work to git.sh. Wine can start a Linux program, but gives no way to wait for
// it or read its output except through these two functions of its own.
#include <fcntl.h>
#include <io.h>
#include <stdio.h>
#include <windows.h>

typedef char *(CDECL *UnixName)(const WCHAR *);
typedef LONG(WINAPI *Spawn)(char *const[], int);

static char *utf8(const WCHAR *text) {
  int size = WideCharToMultiByte(CP_UTF8, 0, text ? text : L"", -1, NULL, 0, NULL, NULL);
  char *bytes = malloc(size);
  WideCharToMultiByte(CP_UTF8, 0, text ? text : L"", -1, bytes, size, NULL, NULL);
  return bytes;
}

int wmain(int count, WCHAR **words) {
  UnixName unix_name = (UnixName)GetProcAddress(GetModuleHandleA("kernel32"), "wine_get_unix_file_name");
  Spawn spawn = (Spawn)GetProcAddress(GetModuleHandleA("ntdll"), "__wine_unix_spawnvp");
  WCHAR output[MAX_PATH];
  GetTempFileNameW(L"C:\\windows\\temp", L"git", 0, output);

  char **command = calloc(count + 5, sizeof *command), **next = command;
  *next++ = SCRIPT;
  *next++ = unix_name(output);
  *next++ = unix_name(L".");
  *next++ = utf8(_wgetenv(L"GIT_COMMITTER_DATE"));
  for (int place = 1; place < count; place++) *next++ = utf8(words[place]);
  LONG status = spawn(command, TRUE);

  FILE *from = _wfopen(output, L"rb"), *to = status ? stderr : stdout;
  _setmode(_fileno(to), _O_BINARY);
  for (int byte; (byte = fgetc(from)) != EOF;) fputc(byte, to);
  fclose(from);
  DeleteFileW(output);
  return status;
}
