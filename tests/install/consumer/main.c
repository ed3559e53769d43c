/* What Figure 21 of Dolan's thesis does: a library gene on a colour image, for a given time and step. */
#include <cnum/cnum_c.h>
#include <stdio.h>

static int count_step(double time, const cnum_image* state, const cnum_image* output, void* steps) {
  ++*(int*)steps;
  return time < 0 || state->channels != output->channels;
}

static int runs_on_device(const char* backend, int device) {
  cnum_machine* machine = cnum_create_on_device(backend, device);
  const int runs = machine != NULL && cnum_run(machine, "NEW a 2 2") == 0;
  cnum_release(machine);
  return runs;
}

int main(void) {
  float u[5][5][3] = {0}, x[5][5][3] = {0}, y[5][5][3];
  for (int i = 0; i < 9; ++i) u[1 + i / 3][1 + i % 3][1] = 200;
  cnum_image input = {&u[0][0][0], 5, 5, 3}, state = {&x[0][0][0], 5, 5, 3}, output = {&y[0][0][0], 5, 5, 3};
  cnum_bipolar_threshold(&input, 0);

  cnum_machine* machine = cnum_create("mc");
  const cnum_gene edge = {.name = "edge", .time = 10, .dt = 0.02};
  int steps = 0;
  double cells = 0;
  if (machine == NULL || cnum_run_gene(machine, &edge, &input, &state, &output, count_step, &steps) ||
      cnum_set_image(machine, "y", &output) || cnum_run(machine, "n = count(y)") ||
      cnum_get_number(machine, "n", &cells)) {
    fprintf(stderr, "%s\n", cnum_error());
    return 1;
  }
  printf("%g cells, %d steps\n", cells, steps);
  const int refused = cnum_get_image(machine, "n", &output) != 0 && cnum_create("abacus") == NULL;
  cnum_release(machine);
  if (!runs_on_device("cuda-emu", 0) || runs_on_device("cuda-emu", 1) || runs_on_device("mc", 0)) return 1;
  return !refused || y[1][1][1] != 1 || y[1][1][0] != -1;
}
