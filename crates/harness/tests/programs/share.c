// A unit of its own, so that inlining takes lines and entries from one unit to another.

__attribute__((import_module("host"), import_name("log"))) void log_value(int value);

int share(int total, int parts) {
  int padded = total + parts - 1;
  log_value(padded);
  return padded / parts; // frame 1
}

void bump(int *counter) { *counter += 1; }
