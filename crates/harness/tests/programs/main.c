// Each variable is set before the first call in its function, so a debugger never sees garbage.

__attribute__((import_module("host"), import_name("log"))) void log_value(int value);
int share(int total, int parts);
void bump(int *counter);

static int runs;

static inline __attribute__((always_inline)) int doubled_share(int total, int parts) {
  int each = 0;
  each = share(total, parts); // frame 2
  log_value(each);
  return each * 2;
}

__attribute__((noinline)) static int sum_of_shares(int count, int parts) {
  int sum = 0, step = 0, bumped = 7;
  long long product = 1;
  for (step = 0; step < count; step++) {
    sum += doubled_share(100 + step, parts); // frame 3
    product *= sum | 1;
    if (product % 3 == 0) {
      log_value(sum);
    }
    // It changes behind the back of its own stores, also for the next turn of the loop.
    bumped += 2;
    bump(&bumped);
  }
  return bumped + sum + (int)(product >> 7);
}

// Nothing calls it, so the linker leaves its debug info without code.
int unused(int value) { return value * 7 + runs; }

__attribute__((export_name("run"))) int run(int parts) {
  static int last;
  int count = parts + 3, result = 0;
  runs++;
  result = sum_of_shares(count, parts); // frame 4
  log_value(result + last + runs);
  last = result;
  return result;
}
