// A conservative mark-and-sweep collector, and a program whose only roots are in its frames.

#include <stdint.h>

enum { CELLS = 48 };

typedef struct Cell {
    struct Cell *next;
    uint32_t value;
} Cell;

static Cell heap[CELLS];
static _Bool marked[CELLS];
static Cell *free_cells;
static uintptr_t stack_base;
static uint32_t collections;

static void mark(uintptr_t word) {
    for (uintptr_t offset; (offset = word - (uintptr_t)heap) < sizeof heap;) {
        uint32_t index = offset / sizeof(Cell);
        if (marked[index]) return;
        marked[index] = 1;
        word = (uintptr_t)heap[index].next;
    }
}

__attribute__((noinline)) static void collect(void) {
    volatile uintptr_t here = 0;
    for (uintptr_t at = (uintptr_t)&here; at < stack_base; at += sizeof at) {
        mark(*(volatile uintptr_t *)at);
    }
    for (uint32_t index = 0; index < CELLS; index++) {
        if (!marked[index]) {
            heap[index] = (Cell){free_cells, 0};
            free_cells = &heap[index];
        }
        marked[index] = 0;
    }
    collections++;
}

__attribute__((noinline)) static Cell *allocate(uint32_t value) {
    if (!free_cells) collect();
    if (!free_cells) __builtin_trap();
    Cell *cell = free_cells;
    free_cells = cell->next;
    *cell = (Cell){0, value};
    return cell;
}

// `volatile` keeps a root in the frame, where the collector looks, and not in a WebAssembly local.
__attribute__((noinline)) static uint32_t sum_of_list(uint32_t length) {
    Cell *volatile list = 0;
    for (uint32_t value = 1; value <= length; value++) {
        Cell *cell = allocate(value);
        cell->next = list;
        list = cell;
        for (int garbage = 0; garbage < 10; garbage++) allocate(0);
    }
    uint32_t sum = 0;
    Cell *cell = list;
    for (; cell && length--; cell = cell->next) sum += cell->value;
    return sum;
}

// The sum of the numbers up to `length`.
__attribute__((export_name("run"))) uint32_t run(uint32_t length) {
    volatile uintptr_t base = 0;
    stack_base = (uintptr_t)&base;
    return sum_of_list(length) + base;
}

__attribute__((export_name("has_collected"))) _Bool has_collected(void) { return collections > 0; }
